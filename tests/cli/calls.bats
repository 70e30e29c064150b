#!/usr/bin/env bats
# --callers, --callees and the table `calls`. Lines come from the fixtures' source.
# shellcheck disable=SC2154

load fixture

at() {
	echo "at callers.c:$(line_of "/* $1 " ../callers/callers.c)"
}

with_callers() {
	link_kernel vmlinux "${UNITS[@]}" ../callers/callers.c
	reindex vmlinux
}

short() {
	query "$@" | sed 's|at [^ ]*/callers.c|at callers.c|g'
}

@test "callers have their lines, also within what is inlined" {
	with_callers
	prints "helper $(at IN_HELPER), within various $(at INLINED)
jumps $(at JUMPS) (tail call)" short --callers target
	prints "various $(at INLINED) (inlined)" short --callers helper
	says 'has no direct call' query --callers nobody_calls
}

@test "callees are listed by the line that leads to them" {
	with_callers
	prints "jumps $(at DIRECT)
(indirect) $(at INDIRECT)
helper $(at INLINED) (inlined)
target $(at INLINED), through helper" short --callees various
	prints "target $(at IN_HELPER)" short --callees helper
	says 'calls nothing' query --callees target
}

@test "modules call into the kernel" {
	line=$(line_of 'consume(budget)' ../modules/module.c)
	assert_equal "$(query --callers consume | grep -o "^receive at .*:$line \[[a-z_]*\], within [a-z_]*" | cut -d' ' -f4-)" '[net_one], within one_xmit
[two], within two_xmit'
	assert_contains "$(query --callees two_xmit)" 'helper [two] at'
	assert_contains "$(query --callers two:helper)" 'two_xmit at'
	prints "vmlinux	receive	$line" query --sql "SELECT callee_module, caller, line FROM calls WHERE module = 'two' AND callee = 'consume'"
}

@test "JSON has each call's address" {
	need jq
	with_callers
	assert_equal "$(query --json --callers jumps | jq -c '[.kind, .symbol, .offset, .callee, .tail, .inlined]')" \
		"[\"call_site\",\"various\",$(offset_of various 'call.*<jumps>' vmlinux),\"jumps\",false,false]"
}

@test "what is not one function is refused" {
	refuses 2 'give one function' query --callers 'vfs_*'
	refuses 2 'give one function' query --callees vfs_read:2
	refuses 1 'no function vfs_raed' query --callers vfs_raed
}

@test "an index without the code says that it has no calls" {
	objcopy --only-keep-debug "$VMLINUX" vmlinux
	reindex vmlinux
	refuses 1 'index it again' query --callers consume
	refuses 1 'index it again' query --sql 'SELECT count(*) FROM calls'
}

@test "--step and --why check their options" {
	refuses 2 '--why needs -- PROGRAM, or --pid' query --why
	refuses 2 'takes an error such as EINVAL' query --why EWRONG -- true
	refuses 2 'put -- before the program' query --why EINVAL true
	refuses 2 '--rerun goes with --why and a program' query --why --pid 1 --rerun
	refuses 2 'write --rerun=3' query --why --rerun 3 -- true
	refuses 2 '--by goes with' query -n --step vfs_read --by comm
	refuses 2 'no arguments' query -n --step 'vfs_read count'
	refuses 2 'twice' query -n --step vfs_read --step vfs_read:1-2
	assert_contains "$(query -n --step vfs_read)" 'r512:'
}
