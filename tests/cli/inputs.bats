#!/usr/bin/env bats
# What the indexer takes, and how it writes.
# shellcheck disable=SC2016,SC2154

load fixture

XMIT='p:probe/two_xmit two:two_xmit+0 length=%si:s32'

# Gives the second compilation unit of an ELF file a DWARF tree that cannot be read.
damage_unit() {
	local section unit
	section=$(objdump -h "$1" | awk '$2 == ".debug_info" { print $6 }')
	unit=$(readelf --debug-dump=info --dwarf-depth=1 "$1" | sed -n 's/^ <0><\([0-9a-f]*\)>.*/\1/p' | sed -n 2p)
	overwrite "$1" $((0x$section + 0x$unit)) '\xff\xff\x7f'
}

@test "--best changes no answer, and --update knows of it" {
	reindex "$BUILT"
	size=$(query --info | awk '$1 == "bodies" { print $3 }')
	run -0 reindex --update --best "$BUILT"
	assert_lacks "$output" 'up to date'
	says 'up to date' reindex --update --best "$BUILT"
	[ "$(query --info | awk '$1 == "bodies" { print $3 }')" -lt "$size" ]
	assert_equal "$(query --sql 'SELECT * FROM variable_locations')" "$(probedex -i "$INDEX" --sql 'SELECT * FROM variable_locations')"
}

@test "the index does not depend on threads, paths or the order of arguments" {
	mkdir elsewhere
	cp "$VMLINUX" "$BUILT"/*.ko elsewhere
	probedex-index -j1 -o a.db elsewhere/two.ko elsewhere/vmlinux elsewhere/net-one.ko
	probedex-index -j7 -o b.db "$BUILT/net-one.ko" "$PWD/elsewhere" "$VMLINUX"
	cmp a.db "$INDEX"
	cmp b.db "$INDEX"
}

@test "the summary is one line of ASCII, and -q has none" {
	run -0 reindex "$BUILT"
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" '6.12.0-fixture x86_64, 2 modules'
	assert_equal "$(LC_ALL=C tr -d ' -~' <<<"${output#*own.db}")" ''
	run -0 reindex -q "$BUILT"
	assert_equal "$output" ''
}

@test "a tree is searched, and each build id is taken once whatever the links" {
	mkdir -p tree/boot tree/lib/kernel
	cp "$VMLINUX" tree/boot/vmlinux-6.12.0
	cp "$BUILT"/*.ko tree/lib/kernel
	ln -s ../boot/vmlinux-6.12.0 tree/lib/vmlinux
	ln -s kernel/two.ko tree/lib/two.ko
	ln -s .. tree/lib/build
	ln -s nowhere tree/lib/dangling.ko
	ln -s tree link
	probedex-index -o out.db link
	cmp out.db "$INDEX"
}

@test "modules may be compressed" {
	need xz gzip zstd
	local pair
	for pair in xz:xz gzip:gz zstd:zst; do
		mkdir "${pair#*:}"
		"${pair%:*}" -c "$BUILT/two.ko" >"${pair#*:}/two.ko.${pair#*:}"
		probedex-index -o out.db "$VMLINUX" "$BUILT/net-one.ko" "${pair#*:}"
		cmp out.db "$INDEX"
	done
}

@test "a stripped module is paired with its twin by build id" {
	mkdir -p tree/debug
	objcopy --only-keep-debug "$BUILT/two.ko" tree/debug/two.ko.debug
	objcopy --strip-debug "$BUILT/two.ko" tree/two.ko
	reindex tree
	prints "$XMIT" query -D 'two_xmit length'
	reindex tree/debug
	prints "$XMIT" query -D 'two_xmit length'
}

@test "a stripped module is paired with its twin by debuglink, unless that is stale" {
	mkdir .debug
	build_module whole.ko two -Wl,--build-id=none
	objcopy --only-keep-debug whole.ko .debug/two.dbg
	objcopy --strip-debug --add-gnu-debuglink=.debug/two.dbg whole.ko two.ko
	reindex two.ko
	prints "$XMIT" query -D 'two_xmit length'
	objcopy --only-keep-debug "$BUILT/net-one.ko" .debug/two.dbg
	says 'no DWARF for' reindex "$VMLINUX" two.ko
}

@test "a debug-only module is named by its symbols, and never by its build id" {
	mkdir -p .build-id/ab
	echo 'static int glue __attribute__((used));' >net-two.mod.c
	build_module whole.ko two "$PWD/net-two.mod.c"
	for file in .build-id/ab/cdef0123.debug renamed.ko.debug; do
		objcopy --only-keep-debug whole.ko $file
		reindex $file
		prints 'p:probe/two_xmit net_two:two_xmit+0' query -D two_xmit
	done
	objcopy --only-keep-debug "$BUILT/two.ko" .build-id/ab/cdef0123.debug
	refuses 1 'does not say which module it is' reindex .build-id/ab/cdef0123.debug
	objcopy --strip-debug "$BUILT/two.ko" two.ko
	reindex .build-id/ab/cdef0123.debug two.ko
	prints "$XMIT" query -D 'two_xmit length'
}

@test "a module without DWARF is indexed by its symbols" {
	objcopy --strip-debug "$BUILT/two.ko" two.ko
	says 'no DWARF for' reindex "$VMLINUX" two.ko
	prints 'p:probe/two_xmit two:two_xmit+0' query -D two_xmit
	assert_contains "$stderr" 'lacks debug information for all of two'
	refuses 1 'debug information' query -D 'two_xmit length'
}

@test "two kernels are an error that names both" {
	link_kernel vmlinux-6.1 init.c
	refuses 1 'two different kernels' reindex "$BUILT" .
	assert_contains "$stderr" "$VMLINUX"
	assert_contains "$stderr" vmlinux-6.1
}

@test "modules can have an index of their own" {
	probedex-index -o kernel.db "$VMLINUX"
	probedex-index -o two.db "$BUILT/two.ko"
	prints "$XMIT jiffies=@jiffies:x64" probedex -i kernel.db -i two.db -D 'two_xmit length jiffies'
	prints "$XMIT sink=@sink:s64" probedex -i two.db -i kernel.db -D 'two_xmit length sink'
	prints "$XMIT" probedex -i two.db -D 'two_xmit length'
	refuses 2 'both hold a kernel' probedex -i kernel.db -i "$INDEX" -D tick
}

@test "-m takes a name or a path, with - or _" {
	local module
	for module in net_one net-one net-one.ko "$BUILT/net-one.ko" /lib/modules/net_one.ko.xz; do
		prints 'p:probe/helper net_one:helper+0' query -m "$module" -D helper
	done
	refuses 1 net_one query -m net_oen -D helper
	refuses 1 vfs_read query -m two -D vfs_read
}

@test "-m works with -V, -L, -F and --addr" {
	prints $'helper\ntwo_elsewhere\ntwo_xmit' query -m two -F
	assert_contains "$(query -m two -V helper)" $'int\tdepth'
	assert_contains "$(query -m two -s "$FIXTURES" -L helper)" '2  	return depth + opened;'
	assert_contains "$(query -m two --addr "$(address_of two_xmit "$BUILT/two.ko")")" two_xmit+0x0
}

@test "a name is found in its module, and one that two modules share is not guessed" {
	prints "$XMIT" query -D 'two_xmit length'
	prints 'p:probe/two_elsewhere two:two_elsewhere+0' query -D two_elsewhere
	refuses 1 'net_one, two' query -D helper
	prints "p:probe/receive_L2 two:two_xmit+$(query -m two -D receive | cut -d+ -f2)" query -m two -D receive:2
}

@test "a module sees its own statics and the kernel's globals" {
	local distance
	distance=$((0x$(address_of opened "$BUILT/two.ko") - 0x$(address_of two_users "$BUILT/two.ko")))
	fetches 'two_xmit opened' "opened=@two_users$(printf %+d $distance):s32"
	fetches 'two_xmit jiffies sink' 'jiffies=@jiffies:x64 sink=@sink:s64'
}

@test "-g1 gives functions and lines, and says what it lacks" {
	link_kernel vmlinux init.c fs/open.c -g1
	says 'reduced debug information' reindex vmlinux
	prints "p:probe/clobber_L3 clobber+$(offset_of clobber 'call.*tick' vmlinux)" query -D clobber:3
	refuses 1 'debug information' query -D 'vfs_read count'
}

@test "assembly is probed by symbol, and another language does not stop the run" {
	need clang++
	printf '%s\n' .text '.globl copy_page' '.type copy_page, @function' 'copy_page: nop' ret \
		'.size copy_page, 2' '.section .note.GNU-stack, "", @progbits' >copy.S
	echo 'namespace n { template <class T> struct S { T m; T get(T &r) { return m + r; } }; }
		extern "C" int foreign(n::S<int> *s, int k) { return s->get(k); }' >foreign.cc
	clang++ -g -O1 -fno-pic -fno-exceptions -c foreign.cc
	link_kernel vmlinux init.c "$PWD/copy.S" "$PWD/foreign.o"
	reindex --strict vmlinux
	prints 'p:probe/copy_page copy_page+0 a=%di' query -D 'copy_page a=%di'
	refuses 1 'no variables for this code' query -D 'copy_page page'
	prints 'p:probe/foreign foreign+0' query -D foreign
	fetches 'consume value' 'value=%di:s64'
}

@test "a missing .dwo is reported, and the rest is indexed" {
	gcc "${CODE_FLAGS[@]}" -gsplit-dwarf -c -o split.o "$SOURCE/fs/open.c"
	link_kernel vmlinux init.c "$PWD/split.o"
	rm split.dwo
	says .dwo reindex vmlinux
	fetches 'consume value' 'value=%di:s64'
	prints 'p:probe/vfs_read vfs_read+0' query -D vfs_read
	refuses 1 .dwo reindex --strict vmlinux
}

@test "what is no kernel with DWARF gets an error that says what to give" {
	head -c 5000 "$VMLINUX" >cut.elf
	objcopy --strip-debug "$VMLINUX" stripped
	head -c 4096 /dev/zero >bzImage
	overwrite bzImage 0 MZ
	overwrite bzImage 510 '\x55\xaa\xeb\x6aHdrS'
	mkdir hollow
	touch empty
	refuses 1 'cut short' reindex cut.elf
	refuses 1 'debug package' reindex stripped
	refuses 1 'boot image' reindex bzImage
	refuses 1 'not an ELF file' reindex "$SOURCE/init.c"
	refuses 1 empty reindex empty
	refuses 1 'no readable vmlinux' reindex hollow
	refuses 1 'No such file' reindex absent
	assert_equal "$(echo own.db*)" 'own.db*'
}

@test "a damaged unit is reported, and fatal only with --strict" {
	cp "$VMLINUX" vmlinux
	damage_unit vmlinux
	refuses 1 unit reindex --strict vmlinux
	says warning reindex vmlinux
	fetches 'consume value' 'value=%di:s64'
	fetches 'net_show private->key' 'key=+4(%si):s32'
	prints 'p:probe/vfs_read vfs_read+0' query -D vfs_read
}

@test "a damaged module is reported, and fatal only with --strict" {
	head -c 1000 "$BUILT/net-one.ko" >broken.ko
	refuses 1 broken.ko reindex --strict "$BUILT" .
	says broken.ko reindex "$BUILT" .
	prints "$XMIT" query -D 'two_xmit length'
}

@test "a file that is no index is not replaced" {
	cp "$VMLINUX" vmlinux
	refuses 1 'is not an index' probedex-index -o vmlinux vmlinux
	cmp vmlinux "$VMLINUX"
	refuses 1 absent/out.db probedex-index -o absent/out.db vmlinux
}

@test "a failed write leaves the old index and nothing else" {
	mkdir out
	cp "$INDEX" out/index.db
	refuses 1 'cannot write' bash -c 'ulimit -f 4; exec probedex-index -o out/index.db "$VMLINUX"'
	cmp out/index.db "$INDEX"
	assert_equal "$(ls -A out)" index.db
}

# Starts a run that stops for good, with its output open, at a warning that nobody reads.
start_stuck_run() {
	mkdir out
	cp "$INDEX" out/index.db
	cp "$VMLINUX" vmlinux
	damage_unit vmlinux
	mkfifo full
	exec 7<>full
	dd if=/dev/zero of=full oflag=nonblock bs=4096 2>/dev/null || :
	probedex-index -o out/index.db vmlinux 2>full 3>&- 7>&- &
	STUCK=$!
	for _ in {1..500}; do
		! grep -qE "FLOCK .* $STUCK " /proc/locks || return 0
		sleep 0.02
	done
	return 1
}

@test "a killed run leaves the old index, and no litter after the next run" {
	start_stuck_run
	kill -KILL "$STUCK"
	wait "$STUCK" || :
	cmp out/index.db "$INDEX"
	probedex-index -o out/index.db "$VMLINUX"
	assert_equal "$(ls -A out)" index.db
	probedex -i out/index.db --check
}

@test "a second run does not disturb the first" {
	start_stuck_run
	refuses 1 'another run is writing' probedex-index -o out/index.db "$VMLINUX"
	head -c 8192 <&7 >/dev/null
	wait "$STUCK"
	assert_equal "$(ls -A out)" index.db
	probedex -i out/index.db --check
}

@test "a compressed vmlinux in a directory is indexed as when it is named" {
	need xz gzip zstd
	local pair
	for pair in xz:xz gzip:gz zstd:zst; do
		mkdir -p "${pair#*:}/arch/x86/boot"
		cp "$BUILT"/*.ko "${pair#*:}"
		"${pair%:*}" -c "$VMLINUX" >"${pair#*:}/vmlinux.${pair#*:}"
		echo 'a boot image' | "${pair%:*}" >"${pair#*:}/arch/x86/boot/vmlinux.${pair#*:}"
		probedex-index -o out.db "${pair#*:}"
		cmp out.db "$INDEX"
	done
}

@test "an installed vmlinux may be compressed" {
	boot_mock "$VMLINUX"
	mkdir boot
	gzip -c "$VMLINUX" >"boot/vmlinux-$RELEASE.gz"
	reindex
	fetches 'consume value' 'value=%di:s64'
}

# split_kernel DEBUG CODE: SUSE's two files, of a kernel that refuses probes in notrace functions.
split_kernel() {
	printf '%s\n' 'const int kallsyms_num_syms = 1;' \
		'const char message[] = "Could not probe notrace function $arg<N>";' >features.c
	link_kernel whole init.c ../barriers/barriers.c "$PWD/features.c" -pg -mfentry -mrecord-mcount
	probedex-index -q --strict -o whole.db whole
	mkdir -p "${1%/*}" "${2%/*}"
	objcopy --only-keep-debug whole "$1"
	objcopy --strip-debug whole stripped
	gzip <stripped >"$2"
	boot_mock whole
}

@test "a debug-only vmlinux is paired with its code by build id, however it is found" {
	local pair
	for pair in "boot/vmlinux-$RELEASE" "usr/lib/modules/$RELEASE/vmlinux"; do
		split_kernel "usr/lib/debug/$pair.debug" "$pair.gz"
		probedex-index --strict -o running.db
		probedex-index --strict -o release.db --release "$RELEASE"
		probedex-index --strict -o named.db "usr/lib/debug/$pair.debug"
		probedex-index --strict -o tree.db .
		for how in running release named tree; do cmp "$how.db" whole.db; done
		rm -r usr
	done
}

@test "without its code, a vmlinux claims no feature that it cannot show, --strict fails and the hook says so" {
	split_kernel "usr/lib/debug/boot/vmlinux-$RELEASE.debug" "boot/vmlinux-$RELEASE.gz"
	mv "boot/vmlinux-$RELEASE.gz" code.gz
	gzip -c "$VMLINUX" >"boot/vmlinux-$RELEASE.gz" # another build's
	refuses 1 'has no code' reindex --strict
	says 'has no code' reindex
	refuses 1 'has no $arg' query -D 'consume $arg1'
	(cd "$FIXTURES" && gcc "${CODE_FLAGS[@]}" -r -pg -mfentry -mrecord-mcount -o "$BATS_TEST_TMPDIR/barred.ko" barriers/barriers.c)
	reindex usr barred.ko
	refuses 1 '(notrace:' query -m barred -D untraced
	says 'has no code' "$TOP/scripts/package/kernel-hook" add "$RELEASE"
	mv code.gz "boot/vmlinux-$RELEASE.gz"
	"$TOP/scripts/package/kernel-hook" add "$RELEASE"
	refuses 1 '(notrace:' probedex -D untraced
}

@test "without debug files, the error names each distribution's package, and what sudo drops" {
	boot_mock "$VMLINUX"
	refuses 1 "linux-image-$RELEASE-dbgsym on Ubuntu" env -u SUDO_USER probedex-index
	assert_lacks "$stderr" sudo
	refuses 1 'sudo drops DEBUGINFOD_URLS unless given --preserve-env=DEBUGINFOD_URLS' env SUDO_USER=user probedex-index
}

@test "--update rewrites what an indexer of another version wrote" {
	local version
	version=$(probedex-index --version | cut -d' ' -f2)
	LC_ALL=C sed "s/${version//./\\.}/${version//[0-9]/0}/g" "$BUILD/probedex-index" >older
	chmod +x older
	./older -o out.db "$BUILT"
	says 'up to date' ./older --update -o out.db "$BUILT"
	probedex-index --update -o out.db "$BUILT"
	cmp out.db "$INDEX"
}

@test "the addresses that a linker script leaves in a module's sections hide none of its code" {
	build_module two.ko two
	objcopy --change-section-address .data=0x10002 --change-section-address .text.other=0x10004 two.ko
	probedex-index -q -o out.db two.ko
	run -0 probedex -q -i out.db -D 'two_xmit length' -D 'two_elsewhere code'
	assert_equal "$output" "$XMIT
p:probe/two_elsewhere two:two_elsewhere+0 code=%di:s32"
}

@test "a system's header keeps its whole path when the build directory is a dot" {
	cd "$BATS_TEST_TMPDIR"
	printf '#include <byteswap.h>\nint swap(int x) { return bswap_32(x); }\n' >swap.c
	cc -g -nostdlib -static "-fdebug-prefix-map=$PWD=." -Wl,--build-id,-e,swap -o vmlinux swap.c
	probedex-index -q -o swap.db vmlinux
	assert_equal "$(probedex -i swap.db --sql 'SELECT file FROM subprograms ORDER BY name')" \
		"$(cc -M swap.c | grep -o '/[^ ]*/bits/byteswap.h')
swap.c"
}
