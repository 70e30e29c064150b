#!/usr/bin/env bats
# --type beside pahole.

load ../helpers

@test "1,000 structs and unions are laid out as pahole says" {
	need python3 pahole
	run -0 "$BATS_TEST_DIRNAME/layouts.py" "$(kernel_dir 6.12)/vmlinux" "$(kernel_index 6.12)" 1000
	assert_contains "$output" '1000 of 1000 layouts agree'
}
