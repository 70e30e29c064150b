# shellcheck shell=bash
# What the bats files of real kernels in QEMU load. STATIC_BUILD has the guests' probedex.

load ../helpers

setup() {
	need qemu-system-x86_64 busybox cpio
	[ -x "${STATIC_BUILD:-$TOP/build/static}/probedex" ] || missing "make build/static/probedex"
	cd "$BATS_TEST_TMPDIR" || return
}

# guest KERNEL SUITE [CASE...]
guest() {
	"$TOP/tests/guest/run" "$@"
}
