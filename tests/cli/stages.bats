#!/usr/bin/env bats
# Every test is run by some stage of scripts/test.

load ../helpers

@test "every case of a guest's suite is chosen by a test" {
	cd "$TOP/tests/guest"
	grep -ohE '\bguest (5\.10|6\.1|6\.12|6\.12-arm64|newest) [^;}$]*' ./*.bats | cut -d' ' -f3- | sort -u |
		while read -r words; do
			[ ! -f "suites/${words%% *}.sh" ] || xargs ./run none <<<"$words" 2>/dev/null || true
		done | sort -u >"$BATS_TEST_TMPDIR/chosen"
	for suite in suites/*.sh; do ./run none "$(basename -s .sh "$suite")"; done | sort >"$BATS_TEST_TMPDIR/all"
	[ "$(wc -l <"$BATS_TEST_TMPDIR/all")" -gt 100 ]
	assert_equal "$(comm -23 "$BATS_TEST_TMPDIR"/{all,chosen})" ''
}

@test "every suite of tests/guest/run is run by a test" {
	cd "$TOP/tests/guest"
	while read -r suite; do
		grep -qE "guest [^ ]+ $suite\\b" ./*.bats || echo "$suite"
	done < <(sed -n 's/^suite_\([a-z]*\)() .*/\1/p' run) >"$BATS_TEST_TMPDIR/left"
	assert_equal "$(cat "$BATS_TEST_TMPDIR/left")" ''
}

# The stages long and matrix take their tags from every folder, and the others take these folders.
@test "every bats test has the tag of a stage, or is in the folder of one" {
	cd "$TOP/tests"
	assert_equal "$(sed -n 's/^# bats [a-z]*_tags=//p' ./*/*.bats | sort -u | xargs)" 'long matrix'
	for file in */*.bats; do
		[[ $file = @(cli|replay|fuzz|guest|parity|package)/* ]] ||
			assert_equal "$file: $(bats --count --filter-tags '!long,!matrix' "$file")" "$file: 0"
	done
}
