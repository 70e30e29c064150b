#!/usr/bin/env bats
# Adding and deleting probes: in modules, and when something goes wrong.
# bats file_tags=long

load guest

whole_package() {
	index=$(kernel_index "$1" whole)
	GUEST_INDEX=$index guest "$1" modules
}

@test "6.12: a module, before and after it is loaded" { guest 6.12 modules; }
# bats test_tags=matrix
@test "5.10: a module, before and after it is loaded" { guest 5.10 modules; }
# bats test_tags=matrix
@test "6.1: a module, before and after it is loaded" { guest 6.1 modules; }
# bats test_tags=matrix
@test "newest: a module, before and after it is loaded" { guest newest modules; }

# bats test_tags=matrix
@test "6.12: a module of the whole package" { whole_package 6.12; }

@test "6.12: changes are all or nothing" { guest 6.12 safety; }
# bats test_tags=matrix
@test "5.10: changes are all or nothing" { guest 5.10 safety; }
# bats test_tags=matrix
@test "6.1: changes are all or nothing" { guest 6.1 safety; }
# bats test_tags=matrix
@test "newest: changes are all or nothing" { guest newest safety; }
