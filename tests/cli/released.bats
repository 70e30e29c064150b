#!/usr/bin/env bats
# What releases wrote and printed still holds. tests/released/pin describes the files.

load fixture

RELEASED=$TOP/tests/released

setup_file() {
	need python3 sqlite3 gcc basenc
}

@test "each release's indexes give the answers that it gave" {
	"$RELEASED/replay.py"
}

@test "each option in a release's help is in one of its commands" {
	local release program options option
	for release in "$RELEASED"/*/transcripts; do
		grep -h '^\$ ' "$release"/*.txt >commands
		for program in probedex probedex-index; do
			options=$(sed -n "/^\\$ $program --help\$/,/^\$/p" "$release/usage.txt" |
				grep -oP '^> +\K(-\w, )?--[\w-]+' | tr -d ,)
			assert_contains "$options" --version
			for option in $options; do
				grep -qE -- "$program( [^;|&]*)? $option( |=|\$)" commands ||
					assert_equal "no command" "$program $option"
			done
		done
	done
}

@test "a changed answer is noticed, unless it is corrected or has only grown" {
	mkdir -p bin pinned/old/{indexes,transcripts}
	cp "$RELEASED/replay.py" pinned
	touch bin/probedex pinned/old/{corrections,open.c.txt}
	cat >pinned/old/transcripts/some.txt <<-'END'
		$ echo '{"kind":"a","old":1,"new":2}'
		> {"kind":"a","old":1}
		$ echo '{"kind":"a","new":2}'
		> {"kind":"a","old":1}
		$ echo p:probedex_trace_1/e f+0 __0=%si __1=%di
		> p:probedex_trace_PID/e f+0 __0=%di __1=%si
		$ echo p:probedex_trace_1/e f+0 __0=%si __1=%dx
		> p:probedex_trace_PID/e f+0 __0=%di __1=%si
		$ echo now
		> before
		$ echo now >&2
		! before
		$ false
	END
	BUILD=bin run -1 pinned/replay.py
	assert_contains "$output" $'-> before\n+> now'
	assert_contains "$output" '5 of 7 answers differ'
	printf '%s\n' '# Why.' '$ false' '= 1' '' '# Why.' '- before' '+ now' >pinned/old/corrections
	BUILD=bin run -1 pinned/replay.py
	assert_contains "$output" '2 of 7 answers differ'
	printf '%s\n' '$ false' '= 1' >pinned/old/corrections
	BUILD=bin refuses 1 'no comment gives the reason' pinned/replay.py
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
