#!/usr/bin/env bats
# make, make install and the scripts, on systems that lack something.
# shellcheck disable=SC2154

load ../cli/fixture

setup_file() {
	need gcc make pkg-config
	build_fixture
	cp -R "$TOP"/{Makefile,docs,indexer,query,schema,scripts} "$BATS_FILE_TMPDIR/"
}

# The tests share one copy of the source, so that it is compiled once.
make() {
	env -u BUILD -u MAKEFLAGS make -s -C "$BATS_FILE_TMPDIR" CFLAGS=-O0 PREFIX=/opt/p "DESTDIR=$PWD/a root" "$@"
}

installed() {
	XDG_CACHE_HOME=$PWD PROBEDEX_SYSROOT=$PWD PATH=/usr/bin:/bin "a root/opt/p/bin/$1" "${@:2}"
}

# pretend LIBRARY VERSION: pkg-config finds that version, and nothing can be built with it.
pretend() {
	printf '%s\n' "Name: $1" 'Description: old' "Version: $2" 'Cflags: -include absent.h' 'Libs: -labsent' >"$1.pc"
	export PKG_CONFIG_PATH=$PWD
}

# only PROGRAM...: prints a directory that holds just these programs.
only() {
	mkdir -p bin
	type -P bash dirname realpath "$@" | xargs ln -sf -t bin
	echo "$PWD/bin"
}

# bats test_tags=long
@test "with an old libtracefs, make names TRACE=0, which installs all but --trace" {
	pretend libtracefs 1.0.2
	refuses 2 'libtracefs 1.6 or later is needed, and pkg-config finds 1.0.2' make
	assert_contains "$stderr" 'make TRACE=0'
	make TRACE=0 install
	assert_equal "$(cd 'a root/opt/p/bin' && echo *)" 'probedex probedex-decode probedex-export probedex-fetch probedex-index probedex-package probedex-publish'
	prints 'p:probe/tick tick+0' installed probedex -k "$VMLINUX" -D tick
	refuses 1 'cannot run probedex-trace' installed probedex -i "$INDEX" --trace -n tick

	make TRACE=0 STATIC=1 install
	assert_lacks "$(readelf -d 'a root/opt/p/bin'/probedex{,-decode})" NEEDED
	assert_contains "$(installed probedex -i "$INDEX" --decode <<<'plain text')" 'plain text'
	refuses 1 'cannot run probedex-trace' installed probedex -i "$INDEX" --trace -n tick
}

# bats test_tags=long
@test "make install works outside the source, and make uninstall leaves no file" {
	make install install-hook
	assert_contains "$(readelf -d 'a root/opt/p/bin/probedex')" libsqlite3
	prints 'p:probe/tick tick+0' installed probedex -k "$VMLINUX" -D tick
	assert_contains "$(installed probedex -i "$INDEX" --trace -n tick)" ' tick+0'
	[ -f "a root/opt/p/share/man/man1/probedex.1" ]
	[ -f "a root/opt/p/share/bash-completion/completions/probedex" ]
	make TRACE=0 uninstall uninstall-hook
	assert_equal "$(find "a root" ! -type d)" ''
}

@test "make names a library that is old or missing, and asks for it only where it is used" {
	pretend libdw 0.176
	refuses 2 'libdw 0.183 or later is needed, and pkg-config finds 0.176' make
	assert_lacks "$stderr" TRACE=0
	make build/probedex
	PKG_CONFIG_LIBDIR=$PWD refuses 2 'sqlite3 3.31 or later is needed, and pkg-config finds none' make
}

@test "README.md states the versions that make asks for" {
	mapfile -t packages < <(sed -n '/^QUERY_PACKAGES/,/^$/p' "$TOP/Makefile" | grep -oE '[^[:space:]]+:[0-9.]+')
	[ "${#packages[@]}" -ge 10 ]
	for package in "${packages[@]}"; do
		assert_contains "$(<"$TOP/README.md")" "${package/:/ }"
	done
}

@test "without apt, the scripts say what they need" {
	refuses 1 'scripts/demo PATH/TO/vmlinux' env "PATH=$(only)" "$TOP/scripts/demo"
	refuses 1 'a C compiler' env "PATH=$(only)" "$TOP/scripts/demo" "$VMLINUX"
	refuses 1 'lint needs clang-format-19 clang-tidy-19 shellcheck mypy' \
		env -u CC "PATH=$(only nproc make cc)" "$TOP/scripts/test" lint
	refuses 1 'needs apt-get' \
		env "PATH=$(only mkdir flock)" "PROBEDEX_TEST_CACHE=$PWD" "$TOP/scripts/fetch-kernel" 6.12
}
