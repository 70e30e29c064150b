# shellcheck shell=bash
# What every bats file loads. BUILD names the directory with the programs under test.

bats_require_minimum_version 1.5.0

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$(cd "${BUILD:-$TOP/build}" && pwd)
FIXTURES=$TOP/tests/fixtures
PATH=$BUILD:$PATH
export TOP BUILD FIXTURES

export PROBEDEX_TEST_CACHE=${PROBEDEX_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/probedex-kernels}

# No test sees this machine's kernel: one that wants a /sys makes its own.
export PROBEDEX_SYSROOT=$BATS_SUITE_TMPDIR/no-root

# Nor its user's indexes, nor a server of debug files.
export XDG_CACHE_HOME=$BATS_SUITE_TMPDIR/no-cache
unset PROBEDEX_{PATH,URLS,KEYS} DEBUGINFOD_URLS

# How the kernel is compiled, as far as a freestanding fixture can tell.
# shellcheck disable=SC2034
FIXTURE_FLAGS=(-g -ffreestanding -nostdlib -static -fno-pic -fno-stack-protector
	-fno-asynchronous-unwind-tables '-Wl,--build-id')

# Skips a test for want of something, which under CI is a failure.
missing() {
	if [ -n "${CI:-}" ]; then
		echo "cannot run without $*" >&2
		return 1
	fi
	skip "needs $*"
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || missing "$program"
	done
}

# shellcheck source=guest/kernels.bash
. "$TOP/tests/guest/kernels.bash"

assert_equal() {
	[ "$1" = "$2" ] || {
		printf 'expected:\n%s\nactual:\n%s\n' "$2" "$1" >&2
		return 1
	}
}

assert_contains() {
	[[ $1 == *"$2"* ]] || {
		printf 'expected to find:\n%s\nin:\n%s\n' "$2" "$1" >&2
		return 1
	}
}

# refuses STATUS TEXT COMMAND...: it fails so, says TEXT, and prints nothing on stdout.
# shellcheck disable=SC2154
refuses() {
	run --separate-stderr "${@:3}"
	assert_contains "$stderr" "$2"
	assert_equal "$status" "$1"
	assert_equal "$output" ""
}

# recipe PAGE NAME: the block of a page of docs/ that is marked with that name.
recipe() {
	sed -n "/^<!-- recipe: $2 -->\$/,/^\`\`\`\$/p" "$TOP/docs/$1" | sed '1,2d;$d' | grep .
}
