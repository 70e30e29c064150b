#!/usr/bin/env bats
# probedex-publish, and fetching from what it writes.
# shellcheck disable=SC2153,SC2016,SC2030,SC2031,SC2154

load logs
load served

TICK='p:probe/tick tick+0'

# A machine that runs the fixture, has no index, and trusts the key `own`.
fresh_host() {
	make_key own
	publish tree "$INDEX"
	boot_mock "$VMLINUX"
	export PROBEDEX_KEYS=$PWD/own.pub XDG_CACHE_HOME=$PWD/cache PROBEDEX_TIMEOUT=1
	KEPT=$PWD/cache/probedex ID=$(build_id "$VMLINUX")
	[ "$(id -u)" != 0 ] || KEPT=$PWD/var/lib/probedex
}

assert_nothing_kept() {
	assert_equal "$(find "$KEPT" -name '*.db*')" ''
}

# another_kernel NAME RELEASE: NAME.db is the index of another build.
another_kernel() {
	link_kernel "$1" "${UNITS[@]}" "-DRELEASE=\"$2\"" "-Wl,--build-id=0x$(sha1sum <<<"$1" | cut -c 1-40)"
	probedex-index -q -o "$1.db" "$1"
}

file_of() {
	echo "tree/files/$(awk 'NR == 3 { print $NF }' "tree/$1.minisig")"
}

@test "the tree is as the manual says, minisign verifies it, and publishing again changes nothing" {
	fresh_host
	minisign -Vq -p own.pub -x "tree/builds/$ID.minisig" -m "$(file_of "builds/$ID")"
	minisign -Vq -p own.pub -x "tree/releases/$RELEASE.minisig" -m "$(file_of "releases/$RELEASE")"
	cmp "$INDEX" "$(file_of "builds/$ID")"
	assert_equal "$(sed -n 3p "tree/builds/$ID.minisig")" "trusted comment: probedex build $ID $(stat -c %s "$INDEX") $(sha256sum <"$INDEX" | cut -c 1-64)"
	assert_equal "$(cat "$(file_of "releases/$RELEASE")")" "vmlinux $ID"
	before=$(find tree -type f -printf '%p %i %T@\n' | sort)
	publish tree "$INDEX"
	assert_equal "$(find tree -type f -printf '%p %i %T@\n' | sort)" "$before"
}

@test "jobs that publish at once lose nothing" {
	make_key own
	for name in a b c d e f; do build_released_module $name.ko $name; done
	for name in a b c d e f; do publish tree $name.ko & done
	wait
	assert_equal "$(cut -d' ' -f1 "$(file_of "releases/$RELEASE")" | sort | xargs)" 'a b c d e f'
	assert_equal "$(find tree -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort | xargs)" '.lock builds files releases'
}

@test "publishing refuses what could not be found or trusted" {
	make_key own
	head -c 5000 "$INDEX" >short.db
	link_kernel nameless "${UNITS[@]}" -Wl,--build-id=none
	refuses 1 'cannot be published' publish tree short.db
	refuses 1 'has no build id' publish tree nameless
	refuses 1 'cannot find' publish tree absent
	KEY=absent refuses 1 'minisign cannot sign' publish tree "$INDEX"
	refuses 2 'unknown option' publish --ke x tree "$INDEX"
	refuses 2 "give the tree's directory" publish tree
	assert_equal "$(find tree -name '*.minisig')" ''
}

@test "a command that lacks its index fetches it once, and without a server nothing is fetched" {
	fresh_host
	serve
	refuses 3 'no index of the running kernel' probedex -V tick
	refuses 3 'no server is set' probedex --fetch
	export PROBEDEX_URLS=$URL/plain
	run -3 probedex --complete function=tic
	assert_equal "$(requests .)" 0
	prints "$TICK" probedex -D tick
	cmp "$INDEX" "$KEPT/$ID.db"
	asked=$(requests .)
	prints "$TICK" probedex -D tick
	assert_equal "$(requests .)" "$asked"
	prints "$KEPT/$ID.db" probedex --fetch
	assert_lacks "$(ldd "$(command -v probedex)")" curl
}

@test "servers and keys are read from /etc as people save them, and from the environment" {
	fresh_host
	mkdir -p etc/probedex/keys
	printf '\xef\xbb\xbf# ours\r\n\r\n  file://%s/tree/  # the only one\r\n' "$PWD" >etc/probedex/servers
	for key in "$(tail -n 1 own.pub)" "$(cat own.pub)" own.pub; do
		PROBEDEX_KEYS=$key prints "$KEPT/$ID.db" probedex --fetch
		rm "$KEPT/$ID.db"
	done
	unset PROBEDEX_KEYS
	refuses 3 'no key is trusted' probedex -D tick
	sed 's/$/\r/' own.pub >etc/probedex/keys/ours.pub
	PROBEDEX_URLS='' refuses 3 'no index of the running kernel' probedex -V tick
	prints "$TICK" probedex -D tick
	[ "$(id -u)" = 0 ] || return 0
	rm "$KEPT/$ID.db"
	chmod o+w etc/probedex/keys/ours.pub
	refuses 3 'other users can write' probedex -D tick
}

@test "the next server is tried after one that fails in any way" {
	fresh_host
	serve
	for manner in 404 500 cut stalled endless looping to-file; do
		PROBEDEX_URLS=$URL/$manner run -3 probedex --fetch
		assert_nothing_kept
		PROBEDEX_URLS="$URL/$manner nonsense ftp://127.0.0.1/ $URL/moved" prints "$KEPT/$ID.db" probedex --fetch
		cmp "$INDEX" "$KEPT/$ID.db"
		rm "$KEPT/$ID.db"
	done
}

@test "a proxy is used, and a password is not shown" {
	fresh_host
	serve
	PROBEDEX_URLS=${URL/\/\//\/\/me:secret@}/500 run -3 probedex --fetch
	assert_lacks "$output" secret
	no_proxy='' http_proxy=$URL PROBEDEX_URLS=http://indexes.invalid/plain prints "$KEPT/$ID.db" probedex --fetch
	assert_equal "$(requests "^http://indexes.invalid/plain/builds/$ID")" 1
}

@test "a file that is altered, of another build or signed by another key is neither used nor kept" {
	fresh_host
	export PROBEDEX_URLS=file://$PWD/tree
	another_kernel other "$RELEASE"
	publish tree other.db
	entry=tree/builds/$ID.minisig file=$(file_of "builds/$ID")
	cp "$entry" entry
	refused() {
		refuses 3 "$1" probedex --fetch
		refuses 3 "$1" probedex -D tick
		assert_nothing_kept
	}

	cp "tree/builds/$(build_id other).minisig" "$entry"
	refused 'signed as something else'
	sed -i "3s/$(build_id other)/$ID/" "$entry"
	refused 'has been altered'
	minisign -S -s own.key -m other.db -x "$entry" -t "probedex build $ID $(stat -c %s other.db) $(sha256sum <other.db | cut -c 1-64)" >/dev/null
	refused 'the index of another build'
	echo '<html>' >"$entry"
	refused 'no signature'
	make_key foreign
	rm -r tree/releases
	KEY=foreign publish tree "$INDEX"
	refused "$(awk 'NR == 1 { print $NF }' foreign.pub) is not trusted"
	cp entry "$entry"
	overwrite "$file" 3000 'x'
	refused 'not the file that was signed'
}

@test "a miss is remembered for some minutes, but not by --fetch" {
	fresh_host
	mv tree/builds hidden
	serve
	export PROBEDEX_URLS=$URL/plain
	refuses 3 'it is not there' probedex -V tick
	mv hidden tree/builds
	refuses 3 'probedex --fetch asks again' probedex -V tick
	assert_equal "$(requests .)" 1
	prints "$KEPT/$ID.db" probedex --fetch
	rm "$KEPT/$ID.db"
	touch -d '-6 minutes' "$KEPT"/misses/*
	prints "$TICK" probedex -D tick
}

@test "commands at once fetch once, and a kill or a full disk leaves no index" {
	fresh_host
	serve
	export PROBEDEX_URLS=$URL/stalled PROBEDEX_TIMEOUT=20
	setsid probedex --fetch 3>&- &
	until [ -s "$KEPT/$ID.db.partial" ]; do sleep 0.05; done
	kill -9 -- "-$!"
	[ ! -e "$KEPT/$ID.db" ]

	export PROBEDEX_URLS=$URL/slow
	refuses 3 'File too large; make room' sh -c 'ulimit -f 4; probedex --fetch'
	assert_nothing_kept
	before=$(requests "slow/$(file_of "builds/$ID" | cut -d/ -f2-)")
	pids=()
	for i in 1 2 3; do
		probedex -D tick >"answer$i" &
		pids+=($!)
	done
	wait "${pids[@]}"
	assert_equal "$(cat answer? | uniq -c | xargs)" "3 $TICK"
	assert_equal "$(requests "slow/$(file_of "builds/$ID" | cut -d/ -f2-)")" $((before + 1))
}

@test "published modules come with the kernel, and of several builds the loaded one" {
	fresh_host
	export PROBEDEX_URLS=file://$PWD/tree
	build_released_module three.ko three
	build_released_module later/three.ko three "$RELEASE" -O1
	build_released_module four.ko four
	publish tree three.ko
	publish tree later/three.ko
	load_module three three.ko
	prints 'p:probe/three_xmit three:three_xmit+0' probedex -D three_xmit
	prints "$(build_id three.ko)" probedex --sql "SELECT build_id FROM modules WHERE module = 'three'"
	publish tree four.ko
	prints 'p:probe/four_xmit four:four_xmit+0' probedex -m four -D four_xmit
	rm -r sys/module/three
	probedex -q --fetch
	prints "$(build_id later/three.ko)" probedex --sql "SELECT build_id FROM modules WHERE module = 'three'"
}

@test "a list that was altered or signed by another key is not signed anew, and a module can be rolled back" {
	fresh_host
	build_released_module three.ko three
	build_released_module later/three.ko three "$RELEASE" -O1
	for module in three.ko later/three.ko three.ko; do publish tree $module; done
	publish tree "$INDEX"
	list=$(file_of "releases/$RELEASE")
	assert_equal "$(xargs <"$list")" "vmlinux $ID three $(build_id later/three.ko) three $(build_id three.ko)"
	make_key foreign
	KEY=foreign refuses 1 'another key has signed it' publish tree three.ko
	echo 'evil 0123456789abcdef0123' >>"$list"
	refuses 1 'has been altered' publish tree later/three.ko
}

@test "the lists of all servers count, a wrong module keeps no other away, and the loaded build wins" {
	fresh_host
	export PROBEDEX_URLS="file://$PWD/vendor file://$PWD/tree"
	for name in aaa zzz; do
		build_released_module $name.ko $name
		publish vendor $name.ko
	done
	overwrite "vendor/files/$(awk 'NR == 3 { print $NF }' "vendor/builds/$(build_id aaa.ko).minisig")" 3000 x
	refuses 3 'the module aaa' probedex --release "$RELEASE" --fetch
	rm "$KEPT"/zzz*
	says 'warning: the module aaa' probedex -m zzz -D zzz_xmit
	refuses 3 'the module aaa' probedex -m aaa -D aaa_xmit

	build_released_module later/zzz.ko zzz "$RELEASE" -O1
	probedex-index -q -o "$KEPT/zzz@$RELEASE.db" later/zzz.ko
	load_module zzz later/zzz.ko
	prints "$(build_id later/zzz.ko)" probedex --sql "SELECT build_id FROM modules WHERE module = 'zzz'"
}

@test "--fetch replaces a fetched index that was published anew, and never one that was made here" {
	fresh_host
	export PROBEDEX_URLS=file://$PWD/tree
	(umask 077 && probedex -q --fetch)
	[ "$(id -u)" != 0 ] || assert_equal "$(stat -c %a "$KEPT" "$KEPT/$ID.db" | xargs)" '755 644'
	probedex-index -q -o richer.db --embed-source "$SOURCE" "$VMLINUX"
	publish tree richer.db
	probedex -q --fetch
	cmp richer.db "$KEPT/$ID.db"
	cp "$INDEX" "$KEPT/$ID.db"
	probedex -q --fetch
	cmp "$INDEX" "$KEPT/$ID.db"
	PROBEDEX_URLS=file://$PWD/treee refuses 3 'no such directory' probedex --release 9.9 --fetch
}

@test "--release fetches, --export too, and several builds of a release are refused" {
	fresh_host
	export PROBEDEX_URLS=file://$PWD/tree
	another_kernel plus 6.13.0+deb~1
	another_kernel twin "$RELEASE"
	publish tree plus.db twin.db
	probedex -q --release 6.13.0+deb~1 --export out --no-image
	[ -f out/boot/vmlinux-6.13.0+deb~1 ]
	refuses 3 'several builds' probedex --release "$RELEASE" --info
	prints "$KEPT/$ID.db" probedex --build-id "$ID" --fetch
}

@test "--decode fetches for each kernel of a log, and a log cannot steer or multiply requests" {
	fresh_host
	another_kernel second 6.13.0
	another_kernel third 6.14.0
	publish tree second.db third.db
	serve
	export PROBEDEX_URLS=$URL/plain
	{ oops && oops 6.13.0 && oops 6.14.0 && oops; } >log
	assert_equal "$(probedex --decode log | grep -a '^	')" "$(expected && expected && expected && expected)"
	assert_equal "$(requests builds/)" 3

	for release in '6.1/../../x' '6.1?x=%2e' '6.1#x' 6.1.{1..40}; do oops "$release"; done >log
	run -0 probedex --decode log
	assert_contains "$output" 'are not asked for more'
	assert_equal "$(tail -n +2 requests | grep -vcE '^/plain/(files/[0-9a-f]+|(builds|releases)/[0-9a-z.-]+\.minisig)$')" 0
	[ "$(requests 'releases/6\.1\.')" -le 16 ]

	another_kernel fourth 6.15.0
	make_key foreign
	KEY=foreign publish tree fourth.db
	oops 6.15.0 >log
	run -3 probedex --decode log
	assert_contains "$output" 'Call Trace:'
}

@test "the recipes publish a build, and mirror a distribution" {
	need dpkg-deb
	make_key own
	export LAST=$INDEX TREE=$PWD/tree DONE=$PWD/done KEY=$PWD/own.key PATH=$PWD/bin:$TOP/scripts/package:$PATH
	mkdir build bin archive "$DONE"
	cp -R "$VMLINUX" "$SOURCE"/* build/
	echo 'vfs_read count' >build/probes.txt
	(cd build && bash -ec "$(recipe distributing.md ci)")
	[ -f "tree/builds/$(build_id "$VMLINUX").minisig" ]

	for release in 6.{13,14,15}.0-amd64; do
		another_kernel "$release" "$release"
		install -D "$release" "dbg-$release/usr/lib/debug/boot/vmlinux-$release"
		make_deb "dbg-$release" "linux-image-$release-dbg" "archive/linux-image-$release-dbg.deb"
	done
	printf '#!/bin/sh\nls "%s" | sed "s/.deb$/ - Debug symbols/"\n' "$PWD/archive" >bin/apt-cache
	printf '#!/bin/sh\n[ $# = 2 ] || exec echo URI "$3_1.deb"\necho "$2" >>"%s"; cp "%s/$2.deb" .\n' "$PWD/downloads" "$PWD/archive" >bin/apt-get
	chmod +x bin/*
	for _ in 1 2; do bash -ec "$(recipe distributing.md mirror)"; done
	assert_equal "$(wc -l <downloads) $(find tree/releases -type f | wc -l)" '3 4'
}
