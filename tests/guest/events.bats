#!/usr/bin/env bats
# The fields of tracepoints, system calls, and traces of many functions.

load guest

# bats test_tags=long
@test "6.12: fields, system calls and links" { guest 6.12 events; }
# bats test_tags=matrix
@test "5.10: fields, system calls and links" { guest 5.10 events; }
# bats test_tags=matrix
@test "newest: fields, system calls and links" { guest newest events; }
# bats test_tags=matrix
@test "arm64: fields and system calls" { guest 6.12-arm64 events fields 'system_calls*'; }

# bats test_tags=matrix
@test "6.12: every tracepoint that a workload fires has the values of the kernel's own event" {
	xz -dcf "$(find "$(kernel_dir 6.12)/image" -name 'loop.ko*')" >loop.ko
	cc -D_GNU_SOURCE -static -o errands "$TOP/tests/parity/errands.c"
	ln -s "$(kernel_index 6.12)" index
	"$TOP/tests/guest/boot" "$(kernel_dir 6.12)" "$TOP/tests/guest/fields.sh" loop.ko errands index \
		"${STATIC_BUILD:-$TOP/build/static}/probedex" >said
	"$TOP/tests/guest/fields.py" <said >&3
}
