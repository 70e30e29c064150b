#!/usr/bin/env bats
# A release against today's programs, on Debian's whole 6.12 debug package.

load ../helpers

# bats test_tags=long
@test "58eb171 and today's probedex give the same answers from either one's index" {
	local debug
	need git make python3
	cd "$BATS_TEST_TMPDIR"
	debug=$(kernel_dir 6.12)/debug
	"$BATS_TEST_DIRNAME/build-release" 58eb171 release
	release/build/probedex-index -q -o old.db "$debug"
	probedex-index -q -o new.db "$debug"
	"$BATS_TEST_DIRNAME/compare.py" release/build "$BUILD" old.db new.db --points 2000
}
