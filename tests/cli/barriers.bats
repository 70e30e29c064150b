#!/usr/bin/env bats
# Where the kernel takes no probe, and what it can do.
# shellcheck disable=SC2016,SC2154

load fixture

setup_file() {
	need gcc nm objdump
	export VMLINUX=$BATS_FILE_TMPDIR/vmlinux INDEX=$BATS_FILE_TMPDIR/index.db
	link_kernel "$VMLINUX" init.c ../barriers/barriers.c -pg -mfentry -mrecord-mcount
	probedex-index -q -o "$INDEX" "$VMLINUX"
}

# Indexes the kernel as if these options were set.
configure() {
	printf 'CONFIG_%s=y\r\n' KPROBES "$@" >config
	reindex --config config "$VMLINUX"
}

@test "a barred function is refused with the reason's name" {
	local pair
	for pair in start_kernel:init in_exit:exit in_noinstr:noinstr in_entry:entry \
		in_kprobes:blacklist do_int3:blacklist outside:not-text untraced:notrace; do
		refuses 1 "(${pair#*:}:" query -D "${pair%:*}"
	done
}

@test "a barred instruction is refused, and the rest of its function is not" {
	local pair name
	for pair in with_jump:jump-label with_call:static-call with_bug:trap; do
		name=${pair%:*}
		refuses 1 "(${pair#*:}:" query -D "$name+$(offset_of "$name" nop)"
		prints "p:probe/$name $name+0" query -D "$name"
	done
}

@test "a barred site is skipped with its reason" {
	says '(init)' query -D everywhere
	[[ $output =~ ^p:probe/everywhere\ allowed\+[0-9]+$ ]]
	refuses 1 'none of the 4 functions' query -D 'in_*'
}

@test "-L and -F offer only what can be probed" {
	refuses 1 init query -L start_kernel
	prints allowed query -F 'allowed | start_kernel | do_int3 | untraced'
}

@test "a module's tables are read through their relocations" {
	(cd "$FIXTURES" && gcc "${CODE_FLAGS[@]}" -r -pg -mfentry -mrecord-mcount \
		-o "$BATS_TEST_TMPDIR/barred.ko" barriers/barriers.c)
	reindex barred.ko
	refuses 1 '(init:' query -D start_kernel
	refuses 1 '(noinstr:' query -D in_noinstr
	refuses 1 '(blacklist:' query -D do_int3
	refuses 1 '(notrace:' query -D untraced
	refuses 1 '(jump-label:' query -D "with_jump+$(offset_of with_jump nop barred.ko)"
	prints 'p:probe/in_exit barred:in_exit+0' query -D in_exit
}

@test "--config overrides what is inferred" {
	configure DYNAMIC_FTRACE KPROBES_ON_FTRACE KPROBE_EVENTS_ON_NOTRACE KALLSYMS_ALL HAVE_FUNCTION_ARG_ACCESS_API
	fetches 'untraced jiffies' 'jiffies=@jiffies:x64'
	fetches 'consume a=$arg1' 'a=$arg1'
	configure DYNAMIC_FTRACE KPROBES_ON_FTRACE
	refuses 1 '(notrace:' query -D untraced
	refuses 1 'has no $arg' query -D 'consume $arg1'
	fetches 'allowed jiffies' "jiffies=@$(from_stext "$(address_of jiffies)"):x64"
	configure DYNAMIC_FTRACE
	refuses 1 '(ftrace-site:' query -D allowed%return
}

@test "--config refuses what is no configuration" {
	echo nothing >config
	refuses 1 'sets no CONFIG_ option' reindex --config config "$VMLINUX"
	refuses 1 absent reindex --config absent "$VMLINUX"
}

@test "a kernel that shows no sign of a feature is not asked for it" {
	echo 'const int kallsyms_num_syms = 1;' >kallsyms.c
	link_kernel vmlinux init.c "$PWD/kallsyms.c"
	reindex vmlinux
	refuses 1 'no type symstr' query -D 'consume value:symstr'
	refuses 1 'no type char' query -D 'consume value:char'
	refuses 1 'return probe' query -D 'consume%return value'
}

@test "-V lists the variables of a notrace function, and warns that it takes no probe" {
	says '(notrace:' query -V untraced
	assert_contains "$output" '@<untraced+0>'
}

RISCV=(clang --target=riscv64-linux-gnu -march=rv64imac -mabi=lp64 -mno-relax -fuse-ld=lld)

# patchable COMPILER FLAG...: indexes the fixture as a kernel without KPROBES_ON_FTRACE.
patchable() {
	need "$1"
	"$@" "${FIXTURE_FLAGS[@]}" -O2 -T "$FIXTURES/patchable/vmlinux.lds" -Wl,-e,_stext -o vmlinux "$FIXTURES/patchable/patchable.c"
	VMLINUX=vmlinux configure DYNAMIC_FTRACE
}

# has_sites ENTRY SITE REGISTER: the offsets of a probe on each traced function, and of its ftrace site.
has_sites() {
	local name
	for name in first second in_section; do
		prints "p:probe/$name $name+$1" query -D "$name"
		refuses 1 '(ftrace-site:' query -D "$name+$2"
	done
	fetches 'second value' "value=%$3:s64"
	refuses 1 '(notrace:' query -D untraced
}

@test "RISC-V from 6.16 on: no-ops before a function are its own, and the site is the second instruction" {
	local flags
	for flags in -fpatchable-function-entry=8,4 '-fpatchable-function-entry=4,2 -march=rv64ima' '-fpatchable-function-entry=4 -DADJUSTS'; do
		# shellcheck disable=SC2086
		patchable "${RISCV[@]}" $flags
		has_sites 0 4 a1
		prints 'r:probe/second__return second+0' query -D second%return
	done
}

@test "RISC-V before 6.16: a probe on the entry steps past the no-ops, where a return probe cannot go" {
	patchable "${RISCV[@]}" -fpatchable-function-entry=4
	has_sites 8 4 a1
	refuses 1 '(ftrace-site:' query -D second%return
	VMLINUX=vmlinux configure DYNAMIC_FTRACE KPROBES_ON_FTRACE
	prints 'p:probe/second second+0' query -D second
}

@test "arm64: the site is the second no-op in the function, with or without two before it" {
	local entry
	for entry in 2 4,2; do
		patchable aarch64-linux-gnu-gcc "-fpatchable-function-entry=$entry"
		has_sites 0 4 x1
		patchable clang --target=aarch64-linux-gnu -fuse-ld=lld "-fpatchable-function-entry=$entry"
		has_sites 0 4 x1
		patchable clang --target=aarch64-linux-gnu -fuse-ld=lld "-fpatchable-function-entry=$entry" -mbranch-protection=bti
		has_sites 0 8 x1
	done
}

@test "a RISC-V module's sites are its functions' own" {
	need clang
	echo 'SECTIONS { __patchable_function_entries : { *(__patchable_function_entries) } }' >module.lds
	"${RISCV[@]}" -g -O2 -fpatchable-function-entry=8,4 -nostdlib -r -T module.lds -o sites.ko "$FIXTURES/patchable/patchable.c"
	reindex sites.ko
	prints $'first\nin_section\nsecond' query -m sites -F
}
