#!/usr/bin/env bats
# One workload and one set of expected values, for every toolchain and architecture.

load ../helpers

SOURCES=("$FIXTURES"/values/{values,other,traced,start}.c)
TRACER=$BUILD/tests/values/tracer
X86=(-mno-red-zone -mgeneral-regs-only)
# clang 19 may start this line before it has stored the variable of the line above.
OVERTAKES=$'\tstruct thing local = { seed_4 + 1, seed_4 + 2 };'

setup() {
	need qemu-x86_64 llvm-nm python3
	[ -x "$TRACER" ] || missing "make ${TRACER#"$TOP"/}"
	cd "$BATS_TEST_TMPDIR" || return
	# shellcheck disable=SC2016
	[[ $BATS_TEST_DESCRIPTION = *gcc* || $(clang -dumpversion | cut -d. -f1) -ge 15 ]] || export UNTOLD='ignored%return r=$retval'
}

compile() {
	need "$1"
	"$@" "${FIXTURE_FLAGS[@]}" -DWITH_TRACED -o program "${SOURCES[@]}"
}

# check ARCH [--complete] [--calls]: runs the program once, with the probes of added events and of
# traces, and judges the hits of both.
check() {
	probedex-index --strict -q -o index "${INDEXED:-program}"
	"$TOP/tests/values/cases.py" list >definitions
	probedex -q -i index -s "$FIXTURES/values" --batch definitions >lines 2>errors || [ $? = 1 ]
	"$TOP/tests/values/cases.py" list --traced >traced
	"$TRACER" index "$FIXTURES/values" traced >planned
	{
		cut -d= -f1 definitions | grep -vxFf <(sed 's|.*probe/\([^ ]*\) .*|\1|' lines) | sed 's/^/refused /'
		cat lines planned | "$TOP/tests/values/emulate.py" "$1" program records
	} >trace
	sed '/has no code/d' errors
	"$TOP/tests/values/cases.py" judge "${@:2}" <trace
	"$TRACER" index "$FIXTURES/values" traced records >decoded
	"$TOP/tests/values/cases.py" judge --traced "${@:2}" <decoded
}

# cross ARCH TARGET [FLAG...]: with clang, both optimised and not.
cross() {
	for level in -O2 -O0; do
		compile clang "--target=$2" -fuse-ld=lld "$level" "${@:3}"
		if [ "$1" = arm ]; then check arm --repeats; else check "$1"; fi
	done
}

@test "gcc -O2, DWARF 5" {
	compile gcc "${X86[@]}" -O2 -gdwarf-5
	check x86_64 --complete --calls
}

@test "gcc -O2, DWARF 4" {
	compile gcc "${X86[@]}" -O2 -gdwarf-4
	check x86_64 --complete --calls
}

@test "gcc -O0" {
	compile gcc "${X86[@]}" -O0
	check x86_64 --complete
}

@test "gcc -Os" {
	compile gcc "${X86[@]}" -Os
	check x86_64
}

@test "gcc -O3 with frame pointers" {
	compile gcc "${X86[@]}" -O3 -fno-omit-frame-pointer
	check x86_64
}

@test "gcc with an ftrace site before each function's code" {
	compile gcc "${X86[@]}" -O2 -pg -mfentry -mnop-mcount -fcf-protection=branch
	check x86_64 --complete
}

@test "gcc -ffunction-sections, with unused ones discarded" {
	compile gcc "${X86[@]}" -O2 -ffunction-sections -fdata-sections -Wl,--gc-sections
	check x86_64 --complete
}

@test "gcc LTO" {
	compile gcc "${X86[@]}" -O2 -flto
	check x86_64
}

@test "gcc split DWARF 5 and 4" {
	for version in 5 4; do
		compile gcc "${X86[@]}" -O2 -gsplit-dwarf "-gdwarf-$version"
		check x86_64
	done
}

@test "dwz, alone and with a shared file" {
	need dwz
	compile gcc "${X86[@]}" -O2
	cp program twin
	dwz -o alone program
	INDEXED=alone check x86_64 --complete
	dwz -m shared -M shared program twin
	check x86_64 --complete
}

@test "zlib and zstd debug sections" {
	compile gcc "${X86[@]}" -O2
	for format in zlib zstd; do
		objcopy "--compress-debug-sections=$format" program "$format"
		INDEXED=$format check x86_64 --complete
	done
}

@test "clang -O2, DWARF 5 and 4" {
	for version in 5 4; do
		compile clang "${X86[@]}" -O2 "-gdwarf-$version"
		check x86_64
	done
}

@test "clang -O0" {
	compile clang "${X86[@]}" -O0
	check x86_64 --complete
}

@test "clang -Os with -ffunction-sections" {
	compile clang "${X86[@]}" -Os -ffunction-sections
	check x86_64
}

@test "clang ThinLTO" {
	compile clang "${X86[@]}" -O2 -flto=thin -fuse-ld=lld
	check x86_64
}

@test "clang split DWARF" {
	for source in "${SOURCES[@]}"; do
		clang "${X86[@]}" -g -O2 -gsplit-dwarf -ffreestanding -fno-pic -DWITH_TRACED -c "$source"
	done
	clang "${FIXTURE_FLAGS[@]}" -o program {values,other,traced,start}.o
	check x86_64
}

@test "i386" {
	cross i386 i386-linux-gnu -mregparm=3 -freg-struct-return -mgeneral-regs-only
}

@test "arm64" {
	UNSWEPT=$OVERTAKES cross arm64 aarch64-linux-gnu -mgeneral-regs-only -fpatchable-function-entry=2
}

@test "arm64 with gcc, whose DWARF starts after the patchable entry" {
	compile aarch64-linux-gnu-gcc -O2 -mgeneral-regs-only -fpatchable-function-entry=2
	check arm64
}

@test "arm" {
	cross arm armv7a-linux-gnueabi -mfloat-abi=soft
}

@test "arm, Thumb" {
	cross arm armv7a-linux-gnueabi -mfloat-abi=soft -mthumb
}

@test "riscv64" {
	# clang 19 starts a closing brace after it has restored the frame pointer.
	UNSWEPT='}' cross riscv64 riscv64-linux-gnu -mno-relax -msmall-data-limit=0
}

@test "s390x" {
	need s390x-linux-gnu-ld
	UNSWEPT=$OVERTAKES cross s390x s390x-linux-gnu -msoft-float -fuse-ld=bfd
}

@test "s390x bitfields in DWARF 4" {
	need s390x-linux-gnu-ld
	UNSWEPT=$OVERTAKES cross s390x s390x-linux-gnu -msoft-float -fuse-ld=bfd -gdwarf-4
}

@test "ppc64le" {
	cross ppc64le powerpc64le-linux-gnu -mno-altivec -mno-vsx
}
