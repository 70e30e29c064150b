#!/usr/bin/env bats
# Format 1 is frozen. tests/fixtures/format-1.sql is a dump of an index of the fixture kernel and
# one module, with their source. It is never made anew: every later release must open it, whole.
# shellcheck disable=SC2016

load fixture

setup_file() {
	need sqlite3
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	sqlite3 own.db <"$FIXTURES/format-1.sql"
}

@test "a version 1 index passes --check" {
	prints "$BATS_TEST_TMPDIR/own.db: ok" query --check
}

@test "it has its functions, inline copies, variables, types and modules" {
	fetches 'vfs_read count file->next->name:string file->mode file->common.state jiffies' \
		'count=%dx:x64 name=+0(+24(+32(%di))):string mode=+8(%di):b3@1/32 state=+40(%di):s16 jiffies=@jiffies:x64'
	fetches 'vfs_write:4 folded' 'folded=\1:s32'
	fetches 'type_show@net/open.c holder->private->key' 'key=+4(+0(%di)):s32'
	fetches 'type_show@fs/open.c holder->private->key' 'key=+8(+0(%di)):s64'
	prints 'p:probe/two_xmit two:two_xmit+0 length=%si:s32' query -D 'two_xmit length'
	prints $'charge\ncharge_product' query --sql "SELECT caller FROM inline_instances WHERE name = 'account' ORDER BY 1"
}

@test "it has its lines, source and barriers" {
	assert_contains "$(query -L vfs_read)" $'      4  \tconsume(count);'
	prints $'tick+0x0\n\ttick at init.c:18' query --addr tick+0
	refuses 1 '(init' query -D early_setup
	refuses 1 per-CPU query -D 'next_ino last_ino'
}

@test "today's indexer still writes format 1" {
	build_fixture
	for sql in 'PRAGMA application_id' 'PRAGMA user_version' 'SELECT m.name, c.name, c.type FROM sqlite_schema m, pragma_table_info(m.name) c ORDER BY 1, 2'; do
		assert_equal "$(sqlite3 "$INDEX" "$sql")" "$(sqlite3 own.db "$sql")"
	done
}
