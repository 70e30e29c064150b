#!/usr/bin/env bats
# --why on the kernel's own failures, with source.

load ../guest/guest

explains() {
	need mke2fs python3
	run "$TOP/tests/why/run" "$@"
	echo "$output"
	echo "# ${lines[-1]}" >&3
	[ "$status" = 0 ]
}

# bats test_tags=long
@test "6.12: a failure of each shape" {
	explains 6.12 address_twice uring_direct_read mount_option ext4_direct_read tcp_refused bpf_array_key cgroup_pids seccomp interrupted close_32_bit
}

# bats test_tags=matrix
@test "all failures on each kernel" {
	for kernel in 5.10 6.1 6.12 newest; do explains $kernel; done
	ORIGINS=$BATS_TEST_DIRNAME/more/origins.tsv FAILURES=$BATS_TEST_DIRNAME/more explains 6.12
}

# bats test_tags=matrix
@test "some failures on a server, and on arm64" {
	need qemu-system-aarch64 aarch64-linux-gnu-gcc
	GUEST_SERVER=1 explains 6.12 'link_*' 'mount_*'
	explains 6.12-arm64 'bpf_a*' 'tcp_*' 'mount_*' seccomp interrupted
}
