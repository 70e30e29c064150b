#!/usr/bin/env bats
# Macros, from the small headers in tests/fixtures/headers. tests/parity/macros.bats has real ones.
# shellcheck disable=SC2016,SC2154

load fixture

HEADERS=$FIXTURES/headers

setup_file() {
	need gcc
	build_fixture
	export VMLINUX=$BATS_FILE_TMPDIR/vmlinux PLAIN=$INDEX INDEX=$BATS_FILE_TMPDIR/macros.db
	link_kernel "$VMLINUX" "${UNITS[@]}" "$HEADERS/net.c"
	probedex-index -q --headers "$HEADERS" -o "$INDEX" "$VMLINUX"
}

has_macros() {
	fetches 'tick HZ' 'HZ=\250:s32'
}

@test "a constant has its value, width and sign, however it is defined" {
	fetches 'tick O_NONBLOCK AT_FDCWD FMODE_WRITE' 'O_NONBLOCK=\2048:s32 AT_FDCWD=\-100:s32 FMODE_WRITE=\2:x32'
	fetches 'tick PAGE_MASK SMALL FILE_SIZE' 'PAGE_MASK=\18446744073709547520:x64 SMALL=\-2:s8 FILE_SIZE=\32:x64'
	fetches 'tick ms=(1000 / HZ)' 'ms=\4:s32'
	assert_equal "$(query --trace -n --engine tracefs 'vfs_read count if count == HZ' | sed 's/_[0-9]\+//g')" \
		"$(query --trace -n --engine tracefs 'vfs_read count if count == 0xfa' | sed 's/_[0-9]\+//g')"
	prints $'FILE_SIZE\nFMODE_WRITE' query --complete macro=F
	prints "$INDEX: ok" query --check
}

@test "what is no integer constant, or not always the same one, is refused" {
	for name in PAGE_OFFSET POISON GREETING HALF HERE COMPILER UNDECLARED UNDECLARED_TOO MISUSED FROM_TWICE; do
		refuses 1 'it is a macro, but no integer constant' query -D "tick $name"
	done
	for name in UNBALANCED LIST GONE __GNUC__; do
		refuses 1 "no variable $name" query -D "tick $name"
	done
	refuses 1 'several definitions' query -D 'tick TWICE'
	refuses 1 'did you mean O_NONBLOCK?' query -D 'tick O_NONBLOK'
	refuses 1 'it is a macro for common.state' query -D 'tick f_state'
}

@test "a variable, member or enumerator wins, and a file's own macro is noticed in its source" {
	prints "$(probedex -i "$PLAIN" -D 'vfs_read file->ready')" query -D 'vfs_read file->ready'
	assert_contains "$(query -D 'tick jiffies')" 'jiffies=@'
	fetches 'receive LAST' 'LAST=\3:s32'
	fetches 'tick LAST own=LAST@net.c' 'LAST=\9:s32 own=\3:s32'
	mkdir kernel
	cp -R "$SOURCE"/. kernel/
	echo ' # define HZ 100' >>kernel/init.c
	refuses 1 "init.c:$(wc -l <kernel/init.c) has its own macro HZ" query -s kernel -D 'tick HZ'
	fetches 'tick O_NONBLOCK' 'O_NONBLOCK=\2048:s32' -s kernel
	fetches 'vfs_read HZ' 'HZ=\250:s32' -s kernel
}

@test "a member alias is its path, in the structs that have that" {
	prints "$(query -D 'vfs_read f_state=file->common.state f_third=file->next->cb[2] o=offsetof(struct file,common.state)')" \
		query -D 'vfs_read file->f_state file->next->f_third o=offsetof(struct file,f_state)'
	refuses 1 'struct sock has no member f_state' query -D 'receive sk->f_state'
}

@test "an accessor is there only if the headers' is what probedex would compute" {
	fetches 'receive tcp_sk(sk)->window a=tcp_sk(any)->window b=tcp_sk(%di)->window' 'window=+4(%di):x32 a=+4(%dx):x32 b=+4(%di):x32'
	fetches 'receive size=sizeof(*ip_hdr(skb))' 'size=\4:x64'
	refuses 1 '--trace can show it' query -D 'receive ip_hdr(skb)->saddr'
	refuses 1 'is not the struct sock* that tcp_sk takes' query -D 'receive tcp_sk(skb)'
	refuses 2 "this kernel's accessors are ip_hdr, tcp_sk" query -D 'receive tcp_hdr(skb)'
	refuses 2 'calls udp_hdr' query -D 'receive udp_hdr(skb)'
	refuses 2 'runs no function' query -D 'receive tcp_sk(sk,1)'
}

@test "without macros, the error says how to get them" {
	for argument in O_NONBLOCK 'file->f_state' 'file_inode(file)'; do
		run ! probedex -i "$PLAIN" -D "vfs_read $argument"
		assert_contains "$output" 'give it --headers'
	done
}

@test "headers are found in a build tree, in one with O=, in a package, and where they are installed" {
	mkdir -p tree out
	cp -R "$HEADERS"/linux-headers-{common,fixture}/include "$VMLINUX" tree/
	reindex tree
	has_macros
	cp -R "$HEADERS"/linux-headers-fixture/include "$VMLINUX" out/
	ln -s "$HEADERS/linux-headers-common" out/source
	reindex out/vmlinux
	has_macros

	mkdir -p usr/src "lib/modules/$RELEASE"
	cp -R "$HEADERS"/linux-headers-* usr/src/
	rm -r tree out
	reindex --headers . "$VMLINUX"
	cmp own.db "$INDEX"
	boot_mock "$VMLINUX"
	install -D "$VMLINUX" "boot/vmlinux-$RELEASE"
	ln -s ../../../usr/src/linux-headers-fixture "lib/modules/$RELEASE/build"
	reindex
	has_macros
}

@test "the hook adds the macros when the headers are installed after the kernel" {
	boot_mock "$VMLINUX"
	install -D "$VMLINUX" "boot/vmlinux-$RELEASE"
	for hooks in postinst.d header_postinst.d; do install -D "$TOP/scripts/package/kernel-hook" $hooks/probedex; done
	./postinst.d/probedex "$RELEASE"
	refuses 1 'give it --headers' probedex -D 'tick HZ'
	mkdir -p usr/src
	cp -R "$HEADERS/linux-headers-common" usr/src/
	cp -R "$HEADERS/linux-headers-fixture" "usr/src/linux-headers-$RELEASE"
	./header_postinst.d/probedex "$RELEASE"
	prints 'p:probe/tick tick+0 HZ=\250:s32' probedex -D 'tick HZ'
}

@test "--update notices headers that come or change" {
	cp -R "$HEADERS" headers
	reindex "$VMLINUX"
	says macros reindex --update --headers headers "$VMLINUX"
	says 'up to date' reindex --update --headers headers "$VMLINUX"
	echo '#define CONFIG_HZ 100' >headers/linux-headers-fixture/include/generated/autoconf.h
	reindex --update --headers headers "$VMLINUX"
	fetches 'tick HZ' 'HZ=\100:s32'
}

@test "headers that cannot be used are an error if they were given, and else a warning" {
	export TMPDIR=$PWD/temporary
	mkdir temporary empty
	cp -R "$HEADERS" headers
	refuses 2 'takes a directory' reindex --headers absent "$VMLINUX"
	refuses 1 'has no include/generated/utsrelease.h' reindex --headers empty "$VMLINUX"
	CC=no-such-cc refuses 1 'CC names no-such-cc' reindex --headers headers "$VMLINUX"

	generated=headers/linux-headers-fixture/include/generated
	echo '#define UTS_VERSION "#2 SMP"' >$generated/utsversion.h
	refuses 1 'another build of this release (#2 SMP)' probedex-index -o other.db --headers headers "$VMLINUX"
	rm $generated/utsversion.h
	echo 'struct broken { nonsense x; };' >>headers/linux-headers-common/include/linux/fs.h
	refuses 1 'fs.h:' reindex --headers headers "$VMLINUX"
	mv headers/linux-headers-common .
	refuses 1 'has only the generated headers' reindex --headers headers "$VMLINUX"
	echo '#define UTS_RELEASE "6.1.0"' >$generated/utsrelease.h
	refuses 1 "are of 6.1.0, but the kernel is $RELEASE" reindex --headers headers "$VMLINUX"
	[ ! -e own.db ]
	cp "$VMLINUX" headers/linux-headers-fixture/
	says 'warning: no macros: the headers' reindex --strict headers/linux-headers-fixture
	assert_equal "$(ls temporary)" ''
}

@test "clang gives the same index as gcc" {
	need clang
	CC=clang reindex --headers "$HEADERS" "$VMLINUX"
	cmp own.db "$INDEX"
}

@test "probedex-package takes the two headers packages" {
	need dpkg-deb
	for half in common fixture; do
		mkdir -p $half/{DEBIAN,usr/src}
		chmod 755 $half/DEBIAN
		cp -R "$HEADERS/linux-headers-$half" $half/usr/src/
		printf '%s\n' "Package: linux-headers-$half" 'Version: 1' 'Architecture: all' 'Maintainer: test' 'Description: test' >$half/DEBIAN/control
		dpkg-deb -b $half $half.deb
	done
	dpkg-deb -x "$(TMPDIR=$PWD "$TOP/scripts/package/probedex-package" common.deb "$VMLINUX" fixture.deb)" root
	probedex-index -q --best --headers "$HEADERS" -o best.db "$VMLINUX"
	cmp "root/lib/modules/$RELEASE/probedex.db" best.db
	TMPDIR=$PWD refuses 2 'debug package too' "$TOP/scripts/package/probedex-package" common.deb
}
