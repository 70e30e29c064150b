#!/usr/bin/env bats
# What the names, words and operators of an expression mean, and what is refused as unclear.
# shellcheck disable=SC2016,SC2154

load fixture

# index_source: adds standard input to the fixture kernel, as own.c.
index_source() {
	cat >own.c
	link_kernel vmlinux "${UNITS[@]}" "$PWD/own.c" "$@"
	reindex -q vmlinux
}

@test "what another .c file keeps to itself needs that file's name" {
	echo 'enum { shared = 4 };' >own.h
	index_source <<-END
		#include "own.h"
		static volatile struct { int pad, id; } family;
		enum { active = 6, IDLE };
		int own(void) { return family.id + active + shared; }
	END
	local own
	own=$(query -D 'own id=family.id active' | cut -d' ' -f3-)
	assert_contains "$own" 'active=\6:s32'
	refuses 1 'is written family@own.c' query -D 'vfs_read family.id'
	refuses 1 'is written active@own.c' query -D 'vfs_read active'
	refuses 1 'is written IDLE@own.c' query --trace -n 'vfs_read if count + 1 == IDLE'
	refuses 1 'is written family@own.c' query -D 'vfs_read family@fs/open.c'
	fetches 'vfs_read family@own.c.id active@own.c' "$own"
	fetches 'vfs_read n=(active@own.c/2-1) shared' 'n=\2:s32 shared=\4:s32'
	fetches 'tick state@net/open.c' "$(query -D 'net_show state' | cut -d' ' -f3-)"
	fetches 'net_show state@fs/open.c' "$(query -D 'vfs_read state' | cut -d' ' -f3-)"
	refuses 1 'write one of state@fs/open.c, state@net/open.c' query -D 'tick state@open.c'
	says '' query --trace -n 'vfs_read count:name(IDLE) count:name(IDLE@own.c)'
}
