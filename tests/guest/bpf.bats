#!/usr/bin/env bats
# What only the BPF engine shows, and that the tracefs engine does all else that BPF is held to.

load guest

by_tracefs() {
	GUEST_ENGINE=tracefs guest "$1" traced
	GUEST_ENGINE=tracefs guest "$1" tracing "${@:2}"
}

@test "6.12: expressions, entry values, namespaces and cgroups" { guest 6.12 bpf; }
# bats test_tags=matrix
@test "5.10: expressions, entry values, namespaces and cgroups" { guest 5.10 bpf; }
# bats test_tags=matrix
@test "newest: expressions, entry values, namespaces and cgroups" { guest newest bpf; }

# bats test_tags=long
@test "6.12: tracefs shows what BPF does" { by_tracefs 6.12; }
# bats test_tags=matrix
@test "5.10: tracefs shows what BPF does" { by_tracefs 5.10 program 'stack*' killed_run; }
# bats test_tags=matrix
@test "newest: tracefs follows tasks as BPF does" { GUEST_ENGINE=tracefs guest newest tracing program 'stack*' killed_run; }

# bats test_tags=long
@test "6.12: random expressions have the values that the compiler gives them" { guest 6.12 expressions; }
# bats test_tags=matrix
@test "other kernels: random expressions have the values that the compiler gives them" {
	need qemu-system-aarch64 aarch64-linux-gnu-gcc
	for kernel in 5.10 newest 6.12-arm64; do guest $kernel expressions; done
}

# bats test_tags=long
@test "5.10: the verifier takes the programs of random sites" { SITES=${SITES:-200} guest 5.10 programs; }
# bats test_tags=matrix
@test "other kernels: the verifier takes the programs of random sites" {
	for kernel in 6.1 6.12 newest; do SITES=${SITES:-200} guest $kernel programs; done
}

# bats test_tags=long
@test "arm64: the BPF engine" {
	need qemu-system-aarch64 aarch64-linux-gnu-gcc
	guest 6.12-arm64 bpf
}
