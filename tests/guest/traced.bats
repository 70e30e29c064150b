#!/usr/bin/env bats
# What --trace shows.

load guest

@test "6.12: --trace computes and shows the workload's values" { guest 6.12 traced; }
# bats test_tags=long
@test "5.10: --trace computes and shows the workload's values" { guest 5.10 traced; }
# bats test_tags=long
@test "6.1: --trace computes and shows the workload's values" { guest 6.1 traced; }
# bats test_tags=long
@test "newest: --trace computes and shows the workload's values" { guest newest traced; }

@test "6.12: the examples of the recipes, the README and the page on expressions print what they show" {
	run -0 guest 6.12 recipes
	assert_equal "$output" '15 examples are right'
}

@test "6.12: macros and accessors give what was traced" { guest 6.12 macros; }
# bats test_tags=long
@test "5.10: macros and accessors give what was traced" { guest 5.10 macros; }
# bats test_tags=long
@test "6.1: macros and accessors give what was traced" { guest 6.1 macros; }
# bats test_tags=long
@test "newest: macros and accessors give what was traced" { guest newest macros; }
