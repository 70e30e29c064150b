#!/usr/bin/env bats
# What releases wrote and printed still holds. tests/released/README.md describes the files.

load fixture

RELEASED=$TOP/tests/released

setup_file() {
	need python3 sqlite3 gcc basenc nm readelf
}

@test "each release's indexes give the answers that it gave" {
	"$RELEASED/replay.py"
}

@test "each option in a release's help is in one of its commands" {
	local usage program options option
	for usage in "$RELEASED"/*/transcripts/usage.txt; do
		grep -h '^\$ ' "${usage%/*}"/*.txt >commands
		for program in probedex probedex-index; do
			options=$(sed -n "/^\\$ $program --help\$/,/^\$/p" "$usage" |
				grep -oP '^> +\K(-\w, )?--[\w-]+' | tr -d ,)
			assert_contains "$options" --version
			for option in $options; do
				grep -qE -- "$program( [^;|&]*)? $option( |=|\$)" commands ||
					assert_equal "no command" "$program $option"
			done
		done
	done
}

# pin_text: makes a release whose one transcript is standard input, and a probedex that refuses.
pin_text() {
	mkdir -p bin pinned/old/{corrections,transcripts}
	cp "$RELEASED/replay.py" pinned
	cat >pinned/old/transcripts/some.txt
	cat >bin/probedex <<-'END'
		#!/bin/sh
		[ "$1" != --json ] || echo '{"kind":"error","code":"limit","message":"other words"}'
		echo 'other words' >&2
		exit 1
	END
	chmod +x bin/probedex
}

@test "a changed result, status or code is noticed, but not new members or other words" {
	pin_text <<-'END'
		$ echo '{"kind":"a","old":1,"new":2}'
		> {"kind":"a","old":1}
		$ echo '{"kind":"warning","message":"new"}'
		$ echo private --trace -n
		$ probedex same
		= 1 limit
		$ probedex --json same
		> {"kind":"error","code":"limit","message":"..."}
		= 1
		$ probedex changed
		= 1 not_found
		$ echo '{"kind":"a","changed":2}'
		> {"kind":"a","old":1}
		$ echo changed
		> before
		$ false changed
		$ echo changed: runtime error: overflow >&2
	END
	BUILD=bin run -1 pinned/replay.py
	assert_contains "$output" $'-> before\n+> changed'
	assert_contains "$output" '5 of 10 answers differ'
	assert_equal "$(grep -c '^ \$ .*changed' <<<"$output")" 5
}

@test "each file of corrections has a reason, and commands of its own" {
	local folder=pinned/old/corrections
	pin_text <<-'END'
		$ echo now
		> before
		$ false
	END
	printf '%s\n' '# Why.' '$ false' '= 1' >$folder/status.txt
	printf '%s\n' '# Why.' '- before' '+ now' >$folder/words.txt
	BUILD=bin says '0 of 2 answers differ' pinned/replay.py
	cp $folder/{status,twice}.txt
	BUILD=bin refuses 1 'status.txt corrects this too' pinned/replay.py
	printf '%s\n' '$ false' '= 1' >$folder/status.txt
	BUILD=bin refuses 1 'a comment that gives the reason' pinned/replay.py
}

@test "today's indexer still writes format 1" {
	local sql
	build_fixture
	sqlite3 own.db <"$RELEASED/27d7747/indexes/kernel.sql"
	for sql in 'PRAGMA application_id' 'PRAGMA user_version' \
		'SELECT m.name, c.name, c.type FROM sqlite_schema m, pragma_table_info(m.name) c ORDER BY 1, 2'; do
		assert_equal "$(sqlite3 "$INDEX" "$sql")" "$(sqlite3 own.db "$sql")"
	done
}
