#!/usr/bin/env bats
# The packages and their recipes. Nothing is installed on this machine: each goes under a root of its own.
# shellcheck disable=SC2016,SC2153,SC2154
# bats file_tags=long

load ../cli/fixture

setup_file() {
	need gcc git dpkg-buildpackage lintian rpmbuild fakeroot
	build_fixture
	export CLONE=$BATS_FILE_TMPDIR/clone ROOT=$BATS_FILE_TMPDIR/root
	local origin=$BATS_FILE_TMPDIR/origin
	git init -q "$origin"
	cp -R "$TOP"/{CHANGELOG.md,LICENSE,Makefile,README.md,docs,indexer,query,schema,scripts,tests} "$origin/"
	git -C "$origin" add .
	git -C "$origin" -c user.name=test -c user.email=test@probedex.invalid commit -qm test
	git clone -q "file://$origin" "$CLONE"
	unset BUILD
	DEB_BUILD_OPTIONS=noopt make -s -C "$CLONE" deb
	dpkg_install "$ROOT" "$CLONE"/build/packages/*.deb
}

# Only installed programs are at hand.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	PATH=$ROOT/usr/bin:${PATH//"$BUILD:"/}
	unset BUILD
}

# dpkg_install ROOT PACKAGE...
dpkg_install() {
	mkdir -p "$1"/var/lib/dpkg/{info,updates}
	touch "$1/var/lib/dpkg/status"
	PATH=$PATH:/usr/sbin:/sbin fakeroot dpkg "--root=$1" --log=/dev/null --force-depends -i "${@:2}" >/dev/null 2>&1
}

# debug_package VERSION: as make bindeb-pkg leaves it.
debug_package() {
	install -D "$VMLINUX" "dbg/usr/lib/debug/lib/modules/$RELEASE/vmlinux"
	build_released_module "dbg/usr/lib/debug/lib/modules/$RELEASE/kernel/three.ko" three
	mkdir dbg/DEBIAN
	printf '%s\n' "Package: linux-image-$RELEASE-dbg" "Version: $1" 'Architecture: amd64' 'Maintainer: test' 'Description: test' >dbg/DEBIAN/control
	dpkg-deb -b dbg . >/dev/null
}

@test "lintian finds no error, and the query package needs no libdw" {
	lintian --fail-on error "$CLONE"/build/packages/*.deb
	assert_lacks "$(dpkg-deb -f "$CLONE"/build/packages/probedex_*.deb Depends)" libdw
	assert_contains "$(dpkg-deb -f "$CLONE"/build/packages/probedex-indexer_*.deb Depends)" libdw
}

@test "the packages index, publish, fetch, export and give SQLite its tables, and each command has a page" {
	need minisign sqlite3
	debug_package 1
	minisign -G -W -p key.pub -s key >/dev/null
	probedex-publish -q --key key tree ./*.deb
	export PROBEDEX_URLS=file://$PWD/tree PROBEDEX_KEYS=key.pub PROBEDEX_SYSROOT=$PWD/host XDG_CACHE_HOME=$PWD/host
	prints 'p:probe/tick tick+0' probedex -q --release "$RELEASE" -D tick
	probedex -q --release "$RELEASE" --export out --no-image
	assert_contains "$(nm out/lib/modules/"$RELEASE"/vmlinux out/boot/vmlinux* 2>/dev/null)" ' tick'
	prints tick sqlite3 -cmd ".load $(echo "$ROOT"/usr/lib/*/probedex-sqlite.so)" "$INDEX" "SELECT name FROM subprograms WHERE name = 'tick'"
	[ -f "$ROOT/usr/lib/python3/dist-packages/probedex_drgn.py" ]
	for command in "$ROOT"/usr/bin/*; do
		[ -f "$ROOT/usr/share/man/man1/${command##*/}.1.gz" ]
	done
}

@test "the library's packages are enough to build with it" {
	export PKG_CONFIG_SYSROOT_DIR=$ROOT PKG_CONFIG_PATH LD_LIBRARY_PATH
	LD_LIBRARY_PATH=$ROOT/usr/lib/$(gcc -dumpmachine)
	PKG_CONFIG_PATH=$LD_LIBRARY_PATH/pkgconfig
	pkg-config --cflags --libs probedex | xargs gcc "$TOP/tests/library/contract.c"
	./a.out "$INDEX"
	assert_equal "$(dpkg-deb -f "$CLONE"/build/packages/libprobedex1_*.deb Depends | grep -o 'lib[a-z0-9-]*' | xargs)" 'libc6 libsqlite3-0 libzstd1'
}

@test "make rpm keeps the query tool apart from the indexer" {
	CFLAGS=-O0 make -s -C "$CLONE" rpm
	for package in "$CLONE"/build/packages/*.rpm; do rpm2cpio "$package" | cpio --quiet -id; done
	assert_equal "$(rpm -qlp "$CLONE"/build/packages/probedex-[0-9]*.rpm | grep /bin/ | xargs)" '/usr/bin/probedex /usr/bin/probedex-decode /usr/bin/probedex-export /usr/bin/probedex-fetch /usr/bin/probedex-trace'
	assert_contains "$(rpm -qp --provides "$CLONE"/build/packages/libprobedex1-*.rpm)" 'libprobedex.so.1(PROBEDEX_1.0)'
	[ -f usr/include/probedex.h ]
	usr/bin/probedex-index -q -o index "$VMLINUX"
	prints 'p:probe/tick tick+0' usr/bin/probedex -i index -D tick
}

@test "the recipe for make bindeb-pkg gives a package tied to that build, the same each time" {
	debug_package 6.12.0-3
	mkdir -p tree/include/config
	echo "$RELEASE" >tree/include/config/kernel.release
	export SOURCE_DATE_EPOCH=1000000000
	package=tree/$(cd tree && bash -ec "$(recipe distributing.md bindeb-pkg)")
	assert_equal "$(dpkg-deb -f "$package" Package)" "probedex-index-$RELEASE"
	assert_contains "$(dpkg-deb -f "$package" Depends)" "linux-image-$RELEASE (= 6.12.0-3)"
	# Debian 13 prefers /usr/lib, but only /lib/modules is there whether or not /usr is merged.
	run -0 lintian --fail-on none "$package"
	assert_equal "$(grep '^E:' <<<"$output" | grep -v aliased-location)" ''
	cmp "$package" "$(probedex-package -j1 -o again --kernel-version 6.12.0-3 dbg)"
	dpkg_install "$PWD" "$package"
	boot_mock "$VMLINUX"
	prints 'p:probe/three_xmit three:three_xmit+0' probedex -D three_xmit
}

@test "the recipe for a spec builds, and a debuginfo .rpm becomes an index .rpm" {
	{
		printf '%s\n' 'Name: kernel-debuginfo' 'Version: 6.12.0' 'Release: 3' 'Summary: test' 'License: MIT' 'AutoReqProv: no'
		recipe distributing.md spec | sed "/^%install/a cd $BUILT"
		printf '%s\n' 'install -D vmlinux %{buildroot}/usr/lib/debug/vmlinux' '%description' test '%files' /usr/lib/debug/vmlinux
	} >kernel.spec
	rpmbuild -bb --quiet --nodeps --define "_topdir $PWD" --define "KVERREL $RELEASE" --define '__os_install_post %{nil}' kernel.spec
	rpm2cpio RPMS/*/kernel-debuginfo-probedex-*.rpm | cpio --quiet -id
	probedex -q -i "lib/modules/$RELEASE/probedex.db" --check
	rm -r lib

	package=$(probedex-package RPMS/*/kernel-debuginfo-6*.rpm)
	assert_equal "$package" "./probedex-index-$RELEASE-6.12.0-3.x86_64.rpm"
	assert_contains "$(rpm -qp --requires "$package")" "kernel-uname-r = $RELEASE"
	rpm2cpio "$package" | cpio --quiet -id
	boot_mock "$VMLINUX"
	prints 'p:probe/tick tick+0' probedex -D tick
}

@test "the recipe for CI passes, and fails when a probe is gone" {
	cp -R "$VMLINUX" "$SOURCE"/* .
	echo 'vfs_read count' >probes.txt
	minisign -G -W -p key.pub -s key >/dev/null
	export TREE=tree KEY=key LAST=$INDEX
	bash -ec "$(recipe distributing.md ci)"
	[ -f "tree/builds/$(build_id "$VMLINUX").minisig" ]
	echo 'vfs_read gone' >>probes.txt
	run -1 bash -ec "$(recipe distributing.md ci)"
	assert_contains "$output" 'up to date'
}

@test "probedex-package refuses what is no kernel" {
	echo text >bad.deb
	refuses 1 'cannot unpack' probedex-package bad.deb
	refuses 1 'cannot find' probedex-package absent
	refuses 1 'no vmlinux' probedex-package "$BUILT/two.ko"
	refuses 1 'no package version' probedex-package --kernel-version $'1\nEssential: yes' "$VMLINUX"
	refuses 2 --format probedex-package --format tar "$VMLINUX"
}

@test "the hook indexes a kernel with debug files, removes the index, and never fails" {
	boot_mock "$VMLINUX"
	says 'is not indexed: no debug files' "$ROOT/etc/kernel/postinst.d/probedex" "$RELEASE"
	install -D "$VMLINUX" "usr/lib/debug/boot/vmlinux-$RELEASE"
	prints '' "$ROOT/etc/kernel/postinst.d/probedex" "$RELEASE"
	prints 'p:probe/tick tick+0' probedex -D tick
	"$ROOT/etc/kernel/postrm.d/probedex" "$RELEASE"
	assert_equal "$(ls var/lib/probedex)" ''
	"$TOP/scripts/package/kernel-hook" add "$RELEASE"
	prints 'p:probe/tick tick+0' probedex -D tick
	"$TOP/scripts/package/kernel-hook" remove "$RELEASE"
	rmdir var/lib/probedex
	touch var/lib/probedex
	says 'is not indexed' "$ROOT/etc/kernel/postinst.d/probedex" "$RELEASE"
}

@test "a guest with only the kernel's, the query tool's and the index's packages needs no -i" {
	need qemu-system-x86_64
	kernel=$(kernel_dir 6.12)
	index=$(probedex-package "$kernel/debug.deb")
	debug=$(dpkg-deb --showformat '${Package} (= ${Version})' -W "$kernel/debug.deb")
	assert_contains "$(dpkg-deb -f "$index" Depends)" "${debug/-dbg / }"
	dpkg_install "$PWD/tree" "$index" "$CLONE"/build/packages/probedex_*.deb
	ldd tree/usr/bin/* | grep -o '\s/[^ :]*' | sort -u | xargs cp -L --parents -t tree
	cat >script <<'END'
. ./checks.sh
PATH=$PATH:/usr/bin
probedex -q 'vfs_write count:u'
record dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none
hits vfs_write
probedex -q --trace -a 'vfs_write buf[0]:char' -- sh -c 'echo hi >/dev/null' | values
END
	GUEST_TREE=tree prints $'count_u=1234\nbuf=\'h\'' "$TOP/tests/guest/boot" "$kernel" script

	PROBEDEX_PATH=$(echo "$PWD"/tree/lib/modules/*/probedex.db)
	export PROBEDEX_PATH
	boot_mock "$kernel/vmlinux"
	run -0 bash -ec "$(recipe scripting.md sql)"
	[ "${#lines[@]}" -gt 15 ]
}
