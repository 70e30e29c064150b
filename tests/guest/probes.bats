#!/usr/bin/env bats
# Added probes give the right values, and the kernel takes their lines.

load guest

accepts() {
	run guest "$1" acceptance
	echo "# $1: ${lines[*]}" >&3
	[ "$status" = 0 ]
}

@test "6.12: function, line, inline and return probes" { guest 6.12 probes; }
# bats test_tags=matrix
@test "5.10: function, line, inline and return probes" { guest 5.10 probes; }
# bats test_tags=matrix
@test "6.1: function, line, inline and return probes" { guest 6.1 probes; }
# bats test_tags=matrix
@test "newest: function, line, inline and return probes" { guest newest probes; }

@test "6.12: every kind of location gives the workload's value" { guest 6.12 values; }
# bats test_tags=long
@test "5.10: every kind of location gives the workload's value" { guest 5.10 values; }
# bats test_tags=long
@test "6.1: every kind of location gives the workload's value" { guest 6.1 values; }
# bats test_tags=long
@test "newest: every kind of location gives the workload's value" { guest newest values; }

@test "6.12: the kernel accepts the lines" { accepts 6.12; }
# bats test_tags=long
@test "5.10: the kernel accepts the lines" { accepts 5.10; }
# bats test_tags=matrix
@test "6.1: the kernel accepts the lines" { accepts 6.1; }
# bats test_tags=long
@test "newest: the kernel accepts the lines" { accepts newest; }

# bats test_tags=long
@test "arm64: lines made on another architecture give the right values" {
	need qemu-system-aarch64
	guest 6.12-arm64 arm64
}

# bats test_tags=matrix
@test "arm64: the kernel accepts the lines" {
	need qemu-system-aarch64
	accepts 6.12-arm64
}
