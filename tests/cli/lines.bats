#!/usr/bin/env bats
# Hits of lines that did not run, and source that is not the version that was built.
# shellcheck disable=SC2154

load fixture

# measures MOST_FALSE MOST_MARKED MOST_MISSED ARGUMENT...: the limits are for 1,000 right hits.
measures() {
	local kind right false marked_right marked_false missed
	need python3 gcov qemu-x86_64 llvm-nm llvm-objcopy
	run -0 "$TOP/tests/lines/measure.py" "${@:4}"
	echo "$output"
	assert_equal "${#lines[@]}" 2
	while read -r kind right false marked_right marked_false missed _; do
		echo "checking $kind"
		right=${right#*=}
		[ "$right" -gt 5000 ]
		[ $((${false#*=} * 1000)) -le $(($1 * right)) ]
		[ $(((${marked_right#*=} + ${marked_false#*=}) * 1000)) -le $(($2 * right)) ]
		[ $((${missed#*=} * 1000)) -le $(($3 * right)) ]
	done <<<"$output"
}

# Without the indexer's check, 33 hits in 1,000 are false.
@test "GCC: few hits are false and unmarked, or missed, by gcov's count" {
	measures 9 90 12 gcc
}

@test "GCC for arm64, which moves statements above their tests: the same" {
	need aarch64-linux-gnu-gcc qemu-aarch64
	measures 9 110 12 aarch64-linux-gnu-gcc
}

@test "clang: few hits are false and unmarked, or missed, by gcov's count" {
	need clang
	measures 12 30 25 clang
}

@test "an index of an earlier release says that it cannot tell" {
	need sqlite3
	sqlite3 own.db <"$TOP/tests/released/58eb171/indexes/kernel.sql"
	says 'index vmlinux again' query -D clobber:3
	rm own.db
	run -0 query -D clobber:3
	assert_lacks "$output" again
}

@test "source whose lines have moved is refused by each command that reads it" {
	local edit
	mkdir fs
	for edit in '1i /* One more line. */' 2d "4,\$d"; do
		sed "$edit" "$SOURCE/fs/open.c" >fs/open.c
		refuses 1 'fs/open.c is another version' query -s . -D 'vfs_read;*consume(total)*'
		refuses 1 'fs/open.c is another version' query -s . -L clobber
		refuses 1 'fs/open.c is another version' query -s . --step clobber -n
	done
}

@test "such source in the working directory is passed over, unless a pattern needs it" {
	mkdir fs
	sed 2d "$SOURCE/fs/open.c" >fs/open.c
	says 'fs/open.c is another version' query -L clobber
	assert_lacks "$output" ';'
	refuses 1 'fs/open.c is another version' query -D 'vfs_read;*consume(total)*'
}

@test "source with other comments, whose lines have not moved, is taken" {
	mkdir fs
	sed '2s|^|/* A remark. */|; $a /* The end. */' "$SOURCE/fs/open.c" >fs/open.c
	prints "$(query -D "fs/open.c:$(line_of 'consume(total)' fs/open.c)")" query -s . -D 'vfs_read;*consume(total)*'
}
