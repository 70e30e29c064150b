#!/usr/bin/env bats
# For a build with ThreadSanitizer: one object in several parts, and many objects.

load ../helpers

@test "eight threads index real modules without a race, and as one thread does" {
	cd "$BATS_TEST_TMPDIR"
	mapfile -t modules < <(find "$(kernel_dir 6.12)/debug" -name 'sunrpc.ko' -o -name 'virtio*.ko')
	[ "${#modules[@]}" -ge 10 ]
	# The locks of GLib's slice allocator are invisible to ThreadSanitizer.
	export G_SLICE=always-malloc TSAN_OPTIONS=halt_on_error=1
	setarch -R probedex-index -q -j8 -o eight "${modules[@]}"
	setarch -R probedex-index -q -j1 -o one "${modules[@]}"
	cmp one eight
}
