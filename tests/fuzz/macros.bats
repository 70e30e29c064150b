#!/usr/bin/env bats
# For a sanitized build: seeded damage to the macros, which no checksum catches.

load ../cli/fixture

@test "an index with wrong macros gives an answer or an error" {
	export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
	link_kernel vmlinux "${UNITS[@]}" "$FIXTURES/headers/net.c"
	probedex-index -q --headers "$FIXTURES/headers" -o good vmlinux
	printf 'vfs_read %s\n' SMALL 'file->f_state' 'file->f_third' 'tcp_sk(%di)->window' 'sizeof(*ip_hdr(%di))' 'other(file)' HZZ >definitions
	blocks=$(sqlite3 good 'SELECT count(*) FROM blocks')
	for ((round = 1; round <= ${ROUNDS:-60}; round++)); do
		cp good bad
		# The last two blocks are the macros' directory, and all the rest of them.
		"$BUILD/tests/fuzz/spoil" bad $((round * blocks - 1 - (round % 8 == 0)))
		for question in --batch=definitions --complete=macro=; do
			run timeout -v 60 probedex -i bad "$question"
			echo "round $round: $status: $output"
			((status <= 3))
		done
	done
}
