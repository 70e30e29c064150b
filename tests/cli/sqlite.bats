#!/usr/bin/env bats
# The tables of types and symbols, and probedex-sqlite.so.

load fixture

# A program that was not built with ASan cannot load a library that was.
loadable() {
	need sqlite3
	EXTENSION=$BUILD/probedex-sqlite.so
	! grep -q __asan_init "$EXTENSION" || export "LD_PRELOAD=$(cc -print-file-name=libasan.so)" ASAN_OPTIONS=detect_leaks=0
}

shapes() {
	cat >shapes.c <<-END
		#include <stddef.h>
		typedef struct { int counter; } count_t;
		enum state { IDLE = -1, BUSY = 7 };
		struct file { char tag; $1 union { long number; struct { short low, high; }; }; unsigned flag : 3; count_t uses; enum state state; } file;
		const unsigned long facts[] = { sizeof(file), offsetof(struct file, high), offsetof(struct file, uses) };
		void _start(void) {}
	END
	gcc "${FIXTURE_FLAGS[@]}" -o shapes shapes.c
	probedex-index -q -o "$2" shapes
}

@test "types and members are as the compiler has them" {
	shapes '' own.db
	objcopy -O binary -j .rodata shapes facts
	read -r size high uses < <(od -An -tu8 -w24 facts)
	prints "struct	$size	shapes.c	4" query --sql "SELECT kind, size, file, line FROM types WHERE name = 'file'"
	prints "high	short int	$high	2
uses	count_t	$uses	4" query --sql "SELECT m.name, type, offset, m.size FROM types t JOIN members m USING (type_id) WHERE t.name = 'file' AND m.name IN ('high', 'uses')"
	prints 'tag number low high flag uses state' query --sql "SELECT group_concat(name, ' ') FROM members WHERE parent = 'file'"
	prints $'IDLE\t-1\nBUSY\t7\ncounter\t' query --sql "SELECT name, value FROM members WHERE parent = 'state'; SELECT name, value FROM members WHERE parent = 'count_t'"
	prints 3 query --sql "SELECT bit_size FROM members WHERE name = 'flag'"
}

@test "symbols and modules are as binutils has them" {
	assert_equal "$(query --sql "SELECT printf('%016x %s', address, name) FROM symbols WHERE module = 'vmlinux'" | sort)" \
		"$(nm "$VMLINUX" | awk '$2 !~ /[aA]/ && $3 !~ /^__(pfx|cfi)_/ { print $1, $3 }' | sort)"
	prints $'code\t1\t.text\tvfs_read' query --sql "SELECT kind, is_global, section, s.name FROM symbols y JOIN subprograms s USING (subprogram_id) WHERE y.name = 'vfs_read'"
	prints "$(build_id "$BUILT/two.ko")" query --sql "SELECT build_id FROM modules WHERE module = 'two'"
}

@test "a search by a key gives the rows that a scan does, and a join uses the key" {
	for pair in types:name types:type_id members:parent members:type_id symbols:name symbols:module symbols:subprogram_id; do
		table=${pair%:*} key=${pair#*:}
		assert_equal "$(query --sql "SELECT b.* FROM (SELECT DISTINCT $key AS k FROM $table) CROSS JOIN $table b ON b.$key = k" | sort)" \
			"$(query --sql "SELECT * FROM $table WHERE $key IS NOT NULL" | sort)"
		assert_contains "$(query --sql "EXPLAIN QUERY PLAN SELECT * FROM $table a JOIN $table b USING ($key)")" ":$key"
	done
}

@test "the extension gives the shell every table of --sql" {
	loadable
	for table in $(query --sql 'SELECT name FROM sqlite_schema'); do
		assert_equal "$(sqlite3 -separator $'\t' "$INDEX" ".load $EXTENSION" ".load $EXTENSION" "SELECT * FROM $table")" "$(query --sql "SELECT * FROM $table")"
	done
	probedex -q -i "$INDEX" --check
}

@test "the manual's examples join two kernels, from the shell and from Python" {
	loadable
	shapes '' old.db
	shapes 'long added;' new.db
	export LD_LIBRARY_PATH=$BUILD PATH=/usr/bin:$PATH
	prints $'number|8|16\nlow|8|16\nhigh|10|18\nflag|16|24\nuses|20|28\nstate|24|32' bash -ec "$(recipe scripting.md shell)"
	prints "file 32 40" python3 -c "$(recipe scripting.md python)"
}

@test "the extension says what is wrong with a database that is no sound index" {
	loadable
	sqlite3 other.db 'CREATE TABLE t(x)'
	cp "$INDEX" spoiled.db
	sqlite3 spoiled.db 'UPDATE blocks SET data = zeroblob(40) WHERE id >> 56 = 6'
	for pair in 'other.db:not a probedex index' 'spoiled.db:is damaged' ':memory::is no file'; do
		run ! sqlite3 "${pair%:*}" ".load $EXTENSION" 'SELECT count(*) FROM members'
		assert_contains "$output" "${pair##*:}"
	done
	refuses 1 'load probedex-sqlite.so' query --sql "SELECT * FROM types('old')"
}
