#!/usr/bin/env bats
# CONFIG_DEBUG_INFO_REDUCED: GCC without variable tracking, and with few structs.
# shellcheck disable=SC2016,SC2154

load fixture

REDUCED=(-fno-var-tracking -femit-struct-debug-baseonly)
X86=(gcc -mno-red-zone -mgeneral-regs-only)
ARM64=(aarch64-linux-gnu-gcc -mgeneral-regs-only)
CAUSE='compiled without variable tracking (CONFIG_DEBUG_INFO_REDUCED)'

setup_file() {
	need gcc aarch64-linux-gnu-gcc qemu-x86_64 qemu-aarch64 llvm-nm python3
}

# build WORKLOAD COMPILER FLAG...: makes the program and its index.
build() {
	"${@:2}" "${FIXTURE_FLAGS[@]}" "${REDUCED[@]}" -o program "$FIXTURES/$1" "$FIXTURES"/values/{other,start}.c
	reindex -q program
}

# hits ARCH: runs the program with those of the definitions on stdin that are not refused.
hits() {
	{ query -q -s "$FIXTURES/values" --batch - 2>errors || [ $? = 1 ]; } | "$TOP/tests/values/emulate.py" "$1" program
}

# sweep ARCH: no value on any line is wrong, parameters and statics are there at the entry,
# and each call and line gives one hit.
sweep() {
	local value
	"$TOP/tests/values/cases.py" list | hits "$1" >trace
	"$TOP/tests/values/partial.py" <trace >seen
	for value in 'scalars a_m7=-7' 'scalars b_200=200' 'scalars c_123456=123456' 'lines d_m300=-300' \
		'many a_1=1' 'lines f_6=6' 'lines g_7=7' 'lines i_9=9' 'many j_10=10' 'clobbered early_17=17' \
		'lines left_61=61' 'lines right_62=62' 'pointers next=-3' 'pointers two=two' 'pointers shared_77=77' \
		'lines kept_55=55' 'namesake state=200' 'scalars%return r=123349'; do
		grep -qxF "$value" seen || assert_equal "$(cat seen)" "$value"
	done
	printf '%s\n' split twice look_at 'macro=branches;*MACRO*' 'joined=branches;*JOINED*' 'loop=inlines;*LOOP*' |
		hits "$1" | cut -d: -f1 | sort | uniq -c >counts
	assert_equal "$(xargs <counts)" '3 joined 2 look_at 3 loop 3 macro 3 split 5 twice'
}

@test "x86-64 without variable tracking gives parameters at the entry, and no wrong value" {
	local flags
	for flags in -O2 -Os '-O2 -pg -mfentry -mnop-mcount -fcf-protection=branch' '-O2 -flto' \
		'-O2 -gsplit-dwarf' '-O2 -gno-record-gcc-switches'; do
		# shellcheck disable=SC2086
		build values/values.c "${X86[@]}" $flags
		sweep x86_64
	done
}

@test "arm64 without variable tracking gives parameters at the entry, and no wrong value" {
	local flags
	for flags in -O2 '-O2 -fpatchable-function-entry=4,2 -mbranch-protection=standard'; do
		# shellcheck disable=SC2086
		build values/values.c "${ARM64[@]}" $flags
		sweep arm64
	done
}

@test "the calling convention is trusted only as far as it is certain" {
	printf '%s\n' 'wrapped entry.bits:s64 unused_2 after_3:s8' 'by_value before_1' 'late=by_value after_4' \
		'large_result first_5 second_6' 'cloned kept_8' 'looping dead_9' >definitions
	local certain=$'wrapped: (here) bits=1 unused_2=2 after_3=3\nby_value: (here) before_1=1'
	build reduced/calls.c "${X86[@]}" -O2
	assert_equal "$(hits x86_64 <definitions | sed 's/_s[0-9]*=/=/g')" "$certain"
	assert_equal "$(grep -cF "$CAUSE" errors)" 4
	build reduced/calls.c "${ARM64[@]}" -O2
	assert_equal "$(hits arm64 <definitions | sed 's/_s[0-9]*=/=/g')" "$certain"$'\nlarge_result: (here) first_5=5 second_6=6'
	assert_equal "$(grep -cF "$CAUSE" errors)" 3
}

@test "the indexer warns, --strict fails, and each refusal names the cause" {
	build values/values.c "${X86[@]}" -O2
	says 'units were compiled without variable tracking' reindex program
	refuses 1 CONFIG_DEBUG_INFO_REDUCED reindex --strict program
	refuses 1 "$CAUSE" query -D 'scalars:5 a_m7'
	refuses 1 "$CAUSE" query -D 'scalars:5 sum'
	refuses 1 "$CAUSE" query -D 'twice value'
	query --check
}

@test "a flag that only looks like it, or that a later one undoes, changes nothing" {
	local flags
	for flags in -fno-var-tracking-assignments '-fno-var-tracking -fvar-tracking'; do
		# shellcheck disable=SC2086
		link_kernel vmlinux init.c fs/open.c $flags
		reindex --strict vmlinux
	done
}

@test "unoptimised code keeps all its variables, from the end of the prologue" {
	build values/values.c "${X86[@]}" -O0
	reindex --strict program
	"$TOP/tests/values/cases.py" list | hits x86_64 | grep -F 'a_m7=-7 b_200=200 c_123456=123456 d_m300=-300 sum=123349'
	refuses 1 'no frame base here' query -D "scalars+$(offset_of scalars 'mov +%edi,' program) a_m7"
}

@test "a struct that a unit only declares is taken from the kernel's headers, never from another file" {
	(cd "$FIXTURES/reduced" && gcc "${CODE_FLAGS[@]}" "${REDUCED[@]}" -Wl,-e,0 -o "$BATS_TEST_TMPDIR/vmlinux" shared.c user.c)
	reindex -q vmlinux
	fetches 'user_speed shared->second' 'second=+8(%di):s64'
	fetches 'shared_speed port->speed' 'speed=+8(%si):s64'
	refuses 1 'struct port is not defined' query -D 'user_speed port->speed'
	fetches 'user_speed ((struct port *)port)->speed ((struct shared *)port)->first' 'speed=+8(%si):s64 first=+0(%si):s64'
}
