#!/usr/bin/env bats
# For the build with ThreadSanitizer that scripts/test makes beside the usual one.
# bats file_tags=long

load ../helpers

THREADS=${BUILD%/*}/threads

@test "eight threads index real modules without a race, and as one thread does" {
	cd "$BATS_TEST_TMPDIR"
	mapfile -t modules < <(find "$(kernel_dir 6.12)/debug" -name 'sunrpc.ko' -o -name 'virtio*.ko')
	[ "${#modules[@]}" -ge 10 ]
	# The locks of GLib's slice allocator are invisible to ThreadSanitizer.
	export G_SLICE=always-malloc TSAN_OPTIONS=halt_on_error=1
	setarch -R "$THREADS/probedex-index" -q -j8 -o eight "${modules[@]}"
	setarch -R "$THREADS/probedex-index" -q -j1 -o one "${modules[@]}"
	cmp one eight
}

@test "handles on different threads share nothing" {
	INDEX=$(kernel_index 6.12 dummy) CACHE_BYTES=500000 TSAN_OPTIONS=halt_on_error=1 \
		run -0 setarch -R "$THREADS/tests/library/threads" 'resolve vfs_read count' 'variables tcp_sendmsg' \
		'symbolize vfs_read+100' 'types struct sock' 'resolve vfs_raed' 'resolve dummy_xmit skb->len'
	assert_contains "$output" 'p:probe/vfs_read vfs_read+0 count=%dx:x64'
}
