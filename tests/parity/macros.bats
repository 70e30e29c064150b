#!/usr/bin/env bats
# Every macro of a real kernel's index, against a module that is built with the same headers.

load ../helpers

# agrees KERNEL
agrees() {
	cd "$BATS_TEST_TMPDIR" || return
	"$TOP/tests/parity/macros.py" "$(kernel_index "$1")" "$(kernel_dir "$1")" >module.c
	DRIVER=$PWD "$TOP/tests/guest/build-module" "$(kernel_dir "$1")" built -w -g0
	run -2 --separate-stderr probedex -i "$(kernel_index "$1")" -D 'vfs_read unknown(file)'
	for accessor in tcp_sk inet_sk ip_hdr ipv6_hdr tcp_hdr udp_hdr file_inode netdev_priv; do
		# shellcheck disable=SC2154
		assert_contains "${stderr##*accessors are}," " $accessor,"
	done
}

@test "6.12: each macro is what a module sees" { agrees 6.12; }
# bats test_tags=long
@test "5.10: each macro is what a module sees" { agrees 5.10; }
# bats test_tags=long
@test "6.1: each macro is what a module sees" { agrees 6.1; }
# bats test_tags=long
@test "newest: each macro is what a module sees" { agrees newest; }
# bats test_tags=long
@test "arm64: each macro is what a module sees" { agrees 6.12-arm64; }
