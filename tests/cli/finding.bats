#!/usr/bin/env bats
# Where both programs look when they are given no file, on a mock machine.
# shellcheck disable=SC2016,SC2154

load fixture

TICK='p:probe/tick tick+0'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	boot_mock "$VMLINUX"
	OWN=cache/probedex
	[ "$(id -u)" != 0 ] || OWN=var/lib/probedex
}

teardown() {
	[ -z "${SERVER:-}" ] || kill "$SERVER"
}

@test "the running kernel's index is found in each place" {
	for place in lib/modules/$RELEASE/probedex.db var/lib/probedex/any.db cache/probedex/any.db; do
		install -D -m 644 "$INDEX" "$place"
		prints "$TICK" probedex -D tick
		rm "$place"
	done
	install -D -m 644 "$INDEX" own/named.db
	PROBEDEX_PATH=absent::own prints "$TICK" probedex -D tick
	PROBEDEX_PATH=own/named.db prints "$TICK" probedex -D tick
}

@test "without one, it says where it looked and what to run" {
	link_kernel other init.c
	mkdir -p "lib/modules/$RELEASE"
	probedex-index -q -o "lib/modules/$RELEASE/probedex.db" other
	PROBEDEX_PATH=/some/where refuses 3 "$(build_id "$VMLINUX")" probedex -V tick
	for text in /some/where "lib/modules/$RELEASE/probedex.db" var/lib/probedex cache/probedex 'make one with: probedex-index'; do
		assert_contains "$stderr" "$text"
	done
}

@test "a damaged file is passed over, with a warning" {
	install -D -m 644 "$INDEX" var/lib/probedex/b.db
	head -c 2000 "$INDEX" >var/lib/probedex/a.db
	says 'a.db is damaged' probedex -D tick
	assert_equal "$output" "$TICK"
}

@test "root takes no file that another user can write" {
	local root=()
	[ "$(id -u)" = 0 ] || root=(fakeroot)
	install -D -m 664 "$INDEX" var/lib/probedex/a.db
	refuses 3 'other users can write it' "${root[@]}" probedex -V tick
	chmod 644 var/lib/probedex/a.db
	chmod 777 var/lib
	refuses 3 "other users can write $(realpath var/lib);" "${root[@]}" probedex -V tick
	chmod 755 var/lib
	refuses 3 'other users can write it' "${root[@]}" sh -c 'chown 1 var/lib/probedex/a.db; probedex -V tick'
	prints "$TICK" "${root[@]}" probedex -i var/lib/probedex/a.db -D tick
}

@test "indexes of this release's out-of-tree modules are found, and replace the kernel's" {
	install -D -m 644 "$INDEX" "lib/modules/$RELEASE/probedex.db"
	build_released_module three.ko three
	build_released_module four.ko four 6.1.0-other
	build_released_module two.ko rebuilt
	for module in three four two; do probedex-index -q $module.ko; done
	prints 'p:probe/three_xmit three:three_xmit+0 jiffies=@jiffies:x64' probedex -D 'three_xmit jiffies'
	prints 'p:probe/rebuilt_xmit two:rebuilt_xmit+0' probedex -D rebuilt_xmit
	refuses 1 'no function' probedex -D two_xmit
	refuses 1 'no function' probedex -D four_xmit
}

@test "probedex-index finds the running kernel's debug files, and probedex then finds the index" {
	refuses 1 "linux-image-$RELEASE-dbg" probedex-index
	link_kernel other init.c
	install -D other "usr/lib/debug/boot/vmlinux-$RELEASE"
	refuses 1 'of another build' probedex-index
	install -D "$VMLINUX" "usr/lib/debug/lib/modules/$RELEASE/vmlinux"
	build_released_module "usr/lib/debug/lib/modules/$RELEASE/kernel/three.ko" three
	says "$OWN/$(build_id "$VMLINUX").db" probedex-index
	prints 'p:probe/three_xmit three:three_xmit+0' probedex -D three_xmit
}

@test "or it gets them from debuginfod" {
	mkdir served
	cp "$VMLINUX" served/
	build_released_module served/three.ko three
	load_module three served/three.ko
	port=$((20000 + RANDOM % 10000))
	"$BATS_TEST_DIRNAME/debuginfod.py" served $port >/dev/null 2>&1 3>&- &
	SERVER=$!
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/fetched no_proxy=127.0.0.1
	for _ in {1..100}; do
		(: </dev/tcp/127.0.0.1/$port) 2>/dev/null && break
		sleep 0.1
	done
	probedex-index
	prints "$TICK"$'\np:probe/three_xmit three:three_xmit+0' probedex -D tick -D three_xmit
}

@test "-k builds the index once, and then reads only the note" {
	link_kernel other init.c fs/open.c
	says "$OWN/$(build_id other).db" probedex -k other -D 'vfs_read count'
	assert_equal "$output" 'p:probe/vfs_read vfs_read+0 count=%dx:x64'
	objcopy --strip-all other stripped
	prints "$output" probedex -k stripped -D 'vfs_read count'
	assert_equal "$stderr" ''
	refuses 3 'of another build' probedex -k other tick
	refuses 3 'of another build' query -k other -D tick
	prints "$TICK" query -k "$VMLINUX" -D tick
	refuses 1 'not an ELF file' probedex -k "$SOURCE/init.c" -D tick
	refuses 1 'cannot open' probedex -k absent -D tick
	head -c 300 other >cut.elf
	refuses 1 'no build id' probedex -k cut.elf -D tick
	objcopy --strip-all "$VMLINUX" stripped
	refuses 3 'could not be indexed' probedex -k stripped -D tick
}

@test "several runs of -k at once all answer" {
	for run in 1 2 3; do probedex -q -k "$VMLINUX" -D tick >$run.out & done
	wait
	assert_equal "$(cat ./?.out)" "$TICK"$'\n'"$TICK"$'\n'"$TICK"
}

@test "-m PATH is indexed when it is new or rebuilt, and with -i must be the indexed build" {
	build_released_module three.ko three
	prints 'p:probe/three_xmit three:three_xmit+0' probedex -k "$VMLINUX" -m three.ko -D three_xmit
	build_released_module three.ko again
	prints 'p:probe/again_xmit three:again_xmit+0' probedex -m three.ko -D again_xmit
	build_module two.ko rebuilt
	refuses 3 'another build' query -m two.ko -D helper
}

@test "--update leaves an index alone unless its input or options changed" {
	reindex -q "$VMLINUX"
	touch -d @1 own.db
	says 'up to date' reindex --update -j1 "$VMLINUX"
	assert_equal "$(stat -c %Y own.db)" 1
	says functions reindex --update "$VMLINUX" "$BUILT/two.ko"
	says 'up to date' reindex --update "$BUILT/two.ko" "$VMLINUX"
	says functions reindex --update --embed-source "$SOURCE" "$VMLINUX" "$BUILT/two.ko"
	truncate -s 3000 own.db
	says functions reindex --update --embed-source "$SOURCE" "$VMLINUX" "$BUILT/two.ko"
}

@test "--embed-source serves -L and patterns without the tree, and says what it adds" {
	says 'source files take' reindex --embed-source "$SOURCE" "$VMLINUX"
	assert_contains "$(query -L vfs_read)" '	consume(total);'
	prints "$(query -s "$SOURCE" -D 'vfs_read;consume*')" query -D 'vfs_read;consume*'
	query --check
	mkdir empty
	refuses 1 source reindex --strict --embed-source empty "$VMLINUX"
}

@test "an index holds nothing of where it was built" {
	for directory in first/tree second/longer/tree; do
		mkdir -p "$directory"
		cp -R "$SOURCE/." "$directory"
		SOURCE=$directory link_kernel "$directory/vmlinux" "${UNITS[@]}" -Wl,--build-id=0x0123456789abcdef
		probedex-index -q --embed-source "$directory" -o "${directory%%/*}.db" "$directory"
	done
	cmp first.db second.db
}
