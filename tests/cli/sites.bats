#!/usr/bin/env bats
# Sites and variables that are easy to get wrong.
# shellcheck disable=SC2016,SC2154

load fixture

@test "a bitfield is the same in DWARF 4 and 5" {
	local version
	for version in 4 5; do
		link_kernel vmlinux init.c fs/open.c "-gdwarf-$version"
		reindex vmlinux
		fetches 'vfs_read file->mode' 'mode=+8(%di):b3@1/32'
	done
}

@test "per-CPU data is refused" {
	refuses 1 per-CPU query -D 'next_ino last_ino'
}

@test "a static is read at its own address, and any global can be" {
	local name places
	mapfile -t places < <(objdump -d "$VMLINUX" | awk '/^[0-9a-f]+ </ { name = $2 }
		/<state>/ && name == "<type_show>:" { print $(NF - 1) }')
	fetches 'type_show@fs/open.c state' "state=@$(from_stext "${places[0]}"):s32"
	fetches 'net_show state' "state=@$(from_stext "${places[1]}"):s32"
	refuses 1 'is written state@fs/open.c or state@net/open.c' query -D 'tick state'
	name=$(nm "$VMLINUX" | grep -o 'shared.*')
	fetches 'next_ino shared' "shared=@$name:s32"
	fetches 'vfs_read sink' 'sink=@sink:s64'
}

@test "functions of one name are written from _stext" {
	local address
	prints "$(for address in $(address_of type_show); do
		echo "p:probe/type_show $(from_stext "$address")"
	done)" query -D type_show
}

@test "two structs of one name stay apart, also behind identical outer structs" {
	fetches 'fs_show private->key a=holder->private->key' 'key=+8(%si):s64 a=+8(+0(%di)):s64'
	fetches 'net_show private->key a=holder->private->key' 'key=+4(%si):s32 a=+4(+0(%di)):s32'
	refuses 1 'no member port' query -D 'fs_show holder->private->port'
	refuses 1 '2 different definitions' query -D 'consume ((struct private *)value)->key'
	run -0 query -q -D 'type_show holder->private->key'
	[[ ${lines[0]} =~ \ key=\+8\(\+0\(%di\)\):s64 && ${lines[1]} =~ \ key_[0-9]=\+4\(\+0\(%di\)\):s32 ]]
}

@test "a struct that is only declared is found in another unit, or refused" {
	refuses 1 'struct opaque is not defined' query -D 'fs_show opaque->inner'
	echo 'struct opaque { long outer, inner; } instance;' >opaque.c
	link_kernel vmlinux init.c fs/open.c "$PWD/opaque.c"
	reindex vmlinux
	fetches 'fs_show opaque->inner' 'inner=+8(%dx):s64'
}

@test "an entry value is not read from a clobbered register" {
	refuses 1 'it can be fetched at clobber:' query -D 'clobber:3 early'
}

@test "a folded constant is kept" {
	fetches 'vfs_write:4 folded' 'folded=\1:s32'
}

@test "an inline instance sees its own parameters and not its caller's" {
	fetches 'charge $params' 'bytes=%di:s64'
	refuses 1 bytes query -D 'account bytes'
}

@test ".cold and .part are not entries" {
	[ -n "$(address_of with_cold.cold)" ]
	[ -n "$(address_of split.part.0)" ]
	prints 'p:probe/with_cold with_cold+0' query -D with_cold
	run -0 query -D split
	assert_equal "$(grep -oE ' \w+\+' <<<"$output" | sort | xargs)" 'calls_split+ calls_split+ split+'
	assert_equal "${#lines[@]}" 3
	run -0 query -D with_cold:3
	assert_contains "$output" ' with_cold.cold+'
}

@test "a clone stands for its function, with its own signature" {
	prints "r:probe/cloned__return $(nm "$VMLINUX" | grep -o 'cloned\..*')+0" query -D cloned%return
	fetches 'cloned kept' 'kept=%di:s64'
}

@test "a return probe says which calls it misses" {
	says 'also inlined at 1 site' query -D both%return
	assert_equal "$output" 'r:probe/both__return both+0'
	refuses 1 'always inlined' query -D account%return
}

@test "a return probe on a function that is only a .part warns" {
	sed 's/^void split/static void split/' "$SOURCE/lib/fsopen.c" >static.c
	link_kernel vmlinux init.c "$PWD/static.c" -Ilib
	reindex vmlinux
	says 'split-off part' query -D split%return
	assert_equal "$output" 'r:probe/split__return split.part.0+0'
}

@test "parameters are found at a function that begins with a call to __fentry__" {
	link_kernel vmlinux init.c fs/open.c ../barriers/barriers.c -pg -mfentry -mrecord-mcount
	reindex vmlinux
	prints 'p:probe/vfs_read vfs_read+0 file=%di:x64 buf=%si:x64 count=%dx:x64' query -D 'vfs_read $params'
}

@test "file number 0, and numbers above 127" {
	need clang
	local n compiler
	for n in {1..200}; do
		printf '#line %d\nstatic inline void f%d(void) { sink = %d; }\n' "$n" "$n" "$n" >"h$n.h"
	done
	{
		echo 'volatile int sink;'
		printf '#include "h%d.h"\n' {1..200}
		printf 'void all(void) {\n'
		printf 'f%d();\n' {1..200}
		echo '}'
	} >many.c
	for compiler in gcc clang; do
		"$compiler" "${CODE_FLAGS[@]}" -gdwarf-5 -Wl,-e,all -o vmlinux many.c
		reindex vmlinux
		n=$(offset_of all 'movl +.0xc8,' vmlinux)
		assert_equal "$(query -D h200.h:200 | cut -d' ' -f2)" "all+$n"
		run -0 query --addr "$(printf %x $((0x$(address_of all vmlinux) + n)))"
		assert_equal "${lines[1]}${lines[2]}" $'\tf200 at h200.h:200 (inlined)\tall at many.c:402'
	done
}

@test "one object with -flto and one without" {
	(cd "$SOURCE" && gcc "${CODE_FLAGS[@]}" -flto -c -o "$BATS_TEST_TMPDIR/lto.o" fs/open.c)
	link_kernel vmlinux init.c net/open.c "$PWD/lto.o" -Wl,-u,clobber,-u,vfs_read
	reindex vmlinux
	prints "p:probe/clobber clobber+$(offset_of clobber 'call.*tick' vmlinux)" \
		query -D "fs/open.c:$(line_of 'tick();' fs/open.c)"
	fetches 'vfs_read@fs/open.c file->count' 'count=+44(%di):s32'
	fetches 'net_show@net/open.c private->key' 'key=+4(%si):s32'
}
