#!/usr/bin/env bats
# Guests that are set up as servers are, and the soak.
# bats file_tags=long

load guest

# Those cases that depend most on the kernel's version.
tour() {
	guest "$1" server known_values nested_locks memory_estimate new_tasks "${@:2}"
}

@test "6.12: a server" { guest 6.12 server; }
@test "5.10: a tour of a server" { tour 5.10; }
@test "newest: a tour of a server" { tour newest preempted_tracepoints; }
@test "6.12: a short soak" { DRAWS=6 guest 6.12 soak; }

# bats test_tags=matrix
@test "other kernels: a server" {
	for kernel in 5.10 newest; do guest $kernel server; done
}

# bats test_tags=matrix
@test "500 draws on each kernel" {
	for kernel in 5.10 6.12 6.12-rt newest; do DRAWS=500 guest $kernel soak; done
}
