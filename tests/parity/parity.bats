#!/usr/bin/env bats
# A short run of compare.py. PARITY_CACHE names a directory that keeps perf's answers.
# bats file_tags=long

load ../helpers

setup() {
	need python3 perf llvm-dwarfdump nm objdump readelf
}

compare() {
	"$BATS_TEST_DIRNAME/compare.py" "$(kernel_dir 6.12)/vmlinux" "$(kernel_index 6.12)" \
		--cache "${PARITY_CACHE:-$BATS_SUITE_TMPDIR/perf}" "$@"
}

# Writes a probedex whose output goes through a sed script, and compares that.
compare_spoiled() {
	printf '#!/bin/bash\nset -o pipefail\nprobedex "$@" | sed -E %q\n' "$1" >"$BATS_TEST_TMPDIR/spoiled"
	chmod +x "$BATS_TEST_TMPDIR/spoiled"
	run -1 compare --count 12 --probedex "$BATS_TEST_TMPDIR/spoiled"
	assert_contains "$output" UNEXPLAINED
}

@test "36 definitions differ from perf's only in known ways" {
	run -0 compare --count 36
	assert_contains "$output" " 36 definitions"
	assert_contains "$output" "answered alike"
}

@test "the comparison notices a wrong register" {
	compare_spoiled 's/%[a-z0-9]+/%r11/'
}

@test "the comparison notices a moved probe" {
	compare_spoiled 's/^([^ ]+ [^ ]+\+)/\11/'
}

@test "the comparison notices a missing probe" {
	compare_spoiled 1d
}
