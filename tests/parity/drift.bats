#!/usr/bin/env bats
# --compare on real kernels, against diff of their sources.

load ../helpers

# drift INDEX-KIND FILTER: fails unless jq's filter is true of the counts.
drift() {
	need jq python3 diff
	"$TOP/tests/parity/drift.py" "$(kernel_index 6.1 "$1")" "$(kernel_index 6.12 "$1")" "$(kernel_source 6.1)" "$(kernel_source 6.12)" 2000 |
		tee /dev/stderr | jq -e "$2"
}

# bats test_tags=matrix
@test "with source, no line is taken for another statement, and 90% of the unchanged ones are found" {
	drift statements '(.wrong | not) and (."edited statement" | not) and .found >= 9 * .missed'
}

# bats test_tags=matrix
@test "without source, no line is taken for another statement either" {
	drift vmlinux '(.wrong | not) and .found >= 3 * .missed'
}
