#!/usr/bin/env bats
# Bad indexes, hostile names and the limits on input.
# shellcheck disable=SC2016,SC2154

load fixture

# Every kind of question about the index in the file `bad` ends with status 3.
is_rejected() {
	local words
	for words in '-D vfs_read' '-V vfs_read' '-L vfs_read' -F '--addr vfs_read+0' --check; do
		# shellcheck disable=SC2086
		refuses 3 "$1" capped probedex -i bad $words
	done
}

altered() {
	need sqlite3
	cp "$INDEX" bad
	sqlite3 bad '.dbconfig defensive off' "$1"
}

assert_printable() {
	if LC_ALL=C grep -qP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' <<<"$1"; then
		printf 'control characters in %q\n' "$1" >&2
		return 1
	fi
}

@test "--check passes a whole index" {
	prints "$INDEX: ok" query --check
}

@test "a missing index" {
	is_rejected 'cannot open the index'
	refuses 3 'give one with -i' probedex -V vfs_read
}

@test "a cut index" {
	local size
	for size in 100 4096 -1; do
		head -c "$size" "$INDEX" >bad
		is_rejected damaged
	done
}

@test "a foreign file" {
	touch bad
	is_rejected 'not a probedex index'
	cp "$VMLINUX" bad
	is_rejected 'probedex-index -o'
	altered 'PRAGMA application_id = 1'
	is_rejected 'not a probedex index'
	rm bad
	mkfifo bad
	is_rejected 'not a probedex index'
}

@test "a newer format" {
	altered 'PRAGMA user_version = 2'
	is_rejected 'upgrade probedex'
}

@test "a flipped byte gives the right answer or status 3, and --check misses no wrong one" {
	local offset right answer code size bytes caught=0
	right=$(query -D 'vfs_read file->count jiffies')
	size=$(stat -c %s "$INDEX")
	mapfile -t bytes < <(od -An -v -tu1 -w1 "$INDEX")
	for ((offset = 0; offset < size; offset += 97)); do
		cp "$INDEX" bad
		printf -v answer '\\x%02x' $((bytes[offset] ^ 0x10))
		overwrite bad "$offset" "$answer"
		code=0
		answer=$(timeout -v 60 probedex -i bad -D 'vfs_read file->count jiffies' 2>&1) || code=$?
		[ "$answer" != "$right" ] || continue
		assert_equal "at $offset: $code $answer" "at $offset: 3 $answer"
		run -3 probedex -i bad --check
		caught=$((caught + 1))
	done
	[ "$caught" -gt 10 ]
}

@test "--check sees a change to any table" {
	local change
	for change in 'DELETE FROM blocks WHERE id = (SELECT min(id) FROM blocks)' 'UPDATE names SET page = 7' \
		"UPDATE objects SET name = 'other'" "UPDATE meta SET value = '1' WHERE key = 'release'" \
		"DELETE FROM meta WHERE key = 'digest'"; do
		altered "$change"
		refuses 3 damaged probedex -i bad --check
	done
}

@test "wrong or missing rows are damage, not an absent function" {
	altered 'UPDATE names SET page = 7'
	refuses 3 damaged probedex -i bad -D vfs_read
	altered 'DELETE FROM blocks WHERE id >> 56 = 1'
	refuses 3 damaged probedex -i bad -D vfs_read
}

@test "a view in a table's place is not run" {
	altered 'DROP TABLE blocks; CREATE VIEW blocks(id, data) AS
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, zeroblob(1e9) FROM n'
	is_rejected damaged
	refuses 3 damaged capped probedex -i bad --info
}

@test "a generated column is not computed" {
	altered "ALTER TABLE blocks DROP COLUMN data;
		ALTER TABLE blocks ADD COLUMN data AS (printf('%.*c', 30000000 + id % 2, 'x'))"
	is_rejected damaged
}

@test "a generated column without functions is not computed" {
	local n columns="c0 AS ('xxxxxxxxxxxxxxxx' || id)"
	for n in {1..19}; do
		columns+=", c$n AS (c$((n - 1)) || c$((n - 1)))"
	done
	for n in {1..100}; do
		columns+=", d$n AS (c19 || $n)"
	done
	altered "DROP TABLE blocks; CREATE TABLE blocks (id INTEGER PRIMARY KEY); INSERT INTO blocks VALUES (1);
		PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE TABLE blocks (id INTEGER PRIMARY KEY,
		${columns//\'/\'\'}, data AS ($(printf 'd%d < ' {1..100}) 1))' WHERE name = 'blocks'"
	is_rejected damaged
	assert_lacks "$stderr" memory
}

@test "a block that claims a huge size is refused without the memory" {
	altered "UPDATE blocks SET data = CAST(substr(data, 1, 8) || x'28b52ffde0ffffffffff000000' AS BLOB)"
	is_rejected damaged
}

@test "control characters from an index reach neither a terminal nor a kprobe line" {
	local words
	printf '#line 1 "a\\033[2Jb\\302\\233.c"\nint plain(int x) { return x; }\nint victim(void) { return 1; }\n' >odd.c
	link_kernel vmlinux init.c "$PWD/odd.c" '-DRELEASE="6\033[2J"'
	objcopy --redefine-sym $'victim=evil\e[2J\np:x/y tick' --redefine-sym $'jiffies=j\n-:x/y' vmlinux
	build_module $'m\e[2J\n.ko' two
	run -0 reindex vmlinux .
	assert_printable "$output"
	for words in -F --info '-L plain' '--addr plain+0' '-V victim' '-D plain@x.c' '-D evi' '-m x -F'; do
		# shellcheck disable=SC2086
		run query $words
		assert_printable "$output"
	done
	for words in victim 'evil*' 'tick jiffies' two_xmit; do
		run --separate-stderr query -D "$words"
		assert_printable "$output$stderr"
		echo "$output"
		[[ $output =~ ^(p:probe/[a-zA-Z0-9_]+\ _stext\+[0-9]+|p:probe/tick\ tick\+0\ jiffies=@[a-z_]+[+-][0-9]+:x64|)$ ]]
	done
}

@test "control characters from a user or a source file do not either" {
	local definition
	for definition in $'ti\e[2Jck' $'e\n-:x=tick' $'tick a=\\"x\n-:probe/y"' $'tick a=\\"#"' $'tick @jiffies\e[2J'; do
		run ! --separate-stderr query -D "$definition"
		assert_equal "$output" ''
		assert_printable "$stderr"
	done
	mkdir fs
	sed $'s/tick/\e[2J/' "$SOURCE/fs/open.c" >fs/open.c
	run -0 query -s . -L clobber
	assert_printable "$output"
}

@test "input past the limits is refused at once" {
	local deep
	deep=$(printf '(%.0s' {1..5000})
	refuses 1 'may have 16384 bytes' capped probedex -i "$INDEX" -D "tick $(printf 'a%.0s' {1..17000})"
	refuses 1 'may nest' capped probedex -i "$INDEX" -D "vfs_read ${deep}file"
	refuses 1 'may nest' capped probedex -i "$INDEX" -D "vfs_read ${deep//(/*}file"
	refuses 1 'members and indexes' capped probedex -i "$INDEX" -D "vfs_read file${deep//(/.a}"
	refuses 1 filter capped probedex -i "$INDEX" -F "${deep}a"
	refuses 2 probedex: capped probedex -i "$INDEX" -D tick:99999999999999999999999
	prints '' capped probedex -i "$INDEX" -F "$(printf '*?%.0s' {1..30})Z"
}

@test "--batch does not keep an endless line" {
	run ! --separate-stderr capped probedex -i "$INDEX" --batch - < <(
		head -c 300M /dev/zero
		printf '\ntick\n'
	)
	assert_equal "$output" 'p:probe/tick tick+0'
}
