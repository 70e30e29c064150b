#!/usr/bin/env bats
# The statements of a real kernel, beside its source.
# bats file_tags=long

load ../helpers

@test "6.12's statements are small, have each function whole, and are refused for 6.1" {
	local kernel source index=$BATS_TEST_TMPDIR/index
	need python3 jq
	kernel=$(kernel_dir 6.12) source=$(kernel_source 6.12)
	run -0 probedex-index --embed-statements "$source" -o "$index" "$kernel/vmlinux"
	[[ $output != *'another version'* ]]
	[ "$(probedex -i "$index" --info --json | jq '.streams[] | select(.name == "statements").bytes')" -lt 7000000 ]
	probedex -q -i "$index" --check
	"$BATS_TEST_DIRNAME/statements.py" "$index" "$source"
	run -1 probedex-index --embed-statements "$source" -o "$index" "$(find "$(kernel_dir 6.1)/debug" -name veth.ko)"
	assert_contains "$output" 'another version'
}
