#!/usr/bin/env bats
# What --trace shows.

load guest

@test "6.12: --trace computes and shows the workload's values" { guest 6.12 traced; }
# bats test_tags=matrix
@test "5.10: --trace computes and shows the workload's values" { guest 5.10 traced; }
# bats test_tags=matrix
@test "newest: --trace computes and shows the workload's values" { guest newest traced; }

# bats test_tags=long
@test "6.12: the examples of the README and the pages on tracing print what they show" {
	run guest 6.12 recipes
	echo "$output"
	[ "$status" = 0 ]
	[ "${output%% *}" -ge 20 ]
}

# Other recipes name functions that the newest kernel no longer has.
# bats test_tags=matrix
@test "newest: the recipes with formats and tallies print what they show" {
	run -0 guest newest recipes 'retransmit|freelist|:ip4|--hist|--top|--unpaired|--taking|syscalls:'
	assert_contains "$output" '11 examples are right'
}
