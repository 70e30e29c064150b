#!/usr/bin/env bats
# The plans for debug registers, on a mock kernel that says it has them.
# shellcheck disable=SC2154

load fixture

with_registers() {
	boot_mock "$VMLINUX"
	mkdir -p sys/bus/event_source/devices/breakpoint
	echo 5 >sys/bus/event_source/devices/breakpoint/type
	echo 2 >proc/sys/kernel/unprivileged_bpf_disabled
}

@test "a watch has a plan, with a hit of --from or without" {
	with_registers
	assert_contains "$(query -n --watch ' jiffies ' --where 'new > old')" '# debug registers for writes to jiffies'
	says 'even if that memory is freed' query -n --watch 'file->mode' --from 'vfs_read if count == 1'
	assert_contains "$output" 'vfs_read+0'
	assert_contains "$output" '# filter: old != new'
}

@test "what cannot be watched is refused" {
	with_registers
	refuses 1 'no variable jifies' query -n --watch jifies
	refuses 1 'is no object in memory' query -n --watch count --from vfs_read
	refuses 1 'the debug registers can watch 32' query -n --watch '*file' --from vfs_read
	refuses 2 'but no arguments' query -n --watch 'file->mode' --from 'vfs_read count'
	refuses 2 'cannot be combined' query -n --watch jiffies -a vfs_read
	refuses 2 'give it once' query -n --watch jiffies --watch tick
	refuses 1 '--engine tracefs was given' query -n --watch jiffies --engine tracefs
	rm -r sys/bus
	refuses 1 'this kernel has no breakpoint events' query -n --watch jiffies
}
