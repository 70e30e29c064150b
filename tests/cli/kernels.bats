#!/usr/bin/env bats
# What depends on the age, the word size and the state of the running kernel.
# shellcheck disable=SC2016,SC2154

load fixture

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	boot_mock "$VMLINUX"
	TRACING=sys/kernel/tracing
	mkdir -p "$TRACING"
	touch "$TRACING/kprobe_events"
}

@test "a kernel before 5.4 is refused, before anything is written" {
	echo '  kprobe_events - Add/remove/show the kernel dynamic events' >"$TRACING/README"
	refuses 4 'Linux 5.4' query -a tick
	assert_equal "$(cat "$TRACING/kprobe_events")" ''
	printf '%s\n' 'Create/append/remove/show' '\imm-value' '<type>\[<array-size>\]' ustring >"$TRACING/README"
	query -q -f -a both -a 'vfs_write folded' -a 'vfs_read file->cb buf:ustring'
}

@test "without an index, the word is the kernel's" {
	echo 'c1000000 T tick' >proc/kallsyms
	prints 'r:probe/tick__return tick+0 $retval:x32' probedex -q -D 'tick%return $retval'
	echo 'ffffffff81000000 T tick' >proc/kallsyms
	prints 'r:probe/tick__return tick+0 $retval:x64' probedex -q -D 'tick%return $retval'
}

# waits_for COUNT OPTION...
waits_for() {
	assert_equal "$(query --trace -n "${@:2}" vfs_read%return | cut -d: -f1)" "r$1"
}

@test "a return probe has room for every thread" {
	waits_for 512
	echo '0.1 0.1 0.1 2/900 77' >proc/loadavg
	waits_for 1800
	waits_for 7 --max-active 7
	echo '0.1 0.1 0.1 2/90000 77' >proc/loadavg
	waits_for 4096
	refuses 2 'up to 4096' query --trace --max-active 4097 vfs_read%return
}

@test "a module's init text takes probes until the module is loaded" {
	echo '__attribute__((section(".init.text"))) int two_init(int code) { return code + 2; }' >init.c
	build_module two.ko two "$PWD/init.c"
	reindex "$VMLINUX" two.ko
	says 'not loaded' query -a two_init
	assert_equal "$(cat "$TRACING/kprobe_events")" 'p:probe/two_init two:two_init+0'
	load_module two two.ko
	refuses 1 '(init:' query -f -a two_init
}

@test "a traced glob passes over the functions that have no result" {
	says 'return void' query --trace -n 'c*%return $retval'
	assert_equal "$(grep -c 'passed over' <<<"$stderr")" 1
	assert_equal "$(cut -d' ' -f2 <<<"$output" | sed 's/[.+].*//' | sort | xargs)" 'calls_cloned cloned'
	refuses 1 'has a result' query --trace -n 'cha*%return $retval'
	says 'tick%return has no result' query --trace -n -a 'vfs_read%return $retval' -a tick%return --where 'retval < 0'
	assert_lacks "$output" tick+0
}

@test "a filter stays within the kernel's limit on fields" {
	where=$(printf 'count != %d && ' {1..130})
	refuses 1 "passes the kernel's 128 fields" query --trace -n 'vfs_read count' --where "$where count != 0"
}

@test "a long answer of --sql starts before it ends" {
	rows='WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n'
	assert_equal "$(capped probedex -i "$INDEX" --sql "$rows" | head -n 3 | xargs)" '1 2 3'
}
