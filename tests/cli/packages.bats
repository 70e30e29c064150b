#!/usr/bin/env bats
# probedex-index on packages and tar files.

load fixture

setup() {
	need dpkg-deb tar python3
	cd "$BATS_TEST_TMPDIR" || return
	mkdir scratch
	export TMPDIR=$PWD/scratch
}

# placed_module PLACE: as the kernel's build makes it, with a unit that says where it is.
placed_module() {
	local name=${1##*/}
	mkdir -p "$(dirname "$1")"
	echo "int ${name//-/_}_mod;" >"$1.mod.c"
	gcc "${CODE_FLAGS[@]}" -c "$1.mod.c" -o unit.o
	build_released_module "tree/usr/lib/debug/lib/modules/$RELEASE/kernel/$1.ko" "${name//-/_}" "$RELEASE" "$PWD/unit.o"
}

# debug_tree VMLINUX-PATH
debug_tree() {
	install -D "$VMLINUX" "tree/usr/lib/debug/$1"
	ln -s "$1" "tree/usr/lib/debug/vmlinux-$RELEASE"
	for place in drivers/net/zed drivers/net-more/yak fs/able; do placed_module $place; done
	probedex-index -q -o expected tree
}

indexes_alike() {
	probedex-index -q -o index "$@"
	cmp expected index
	assert_equal "$(ls -A scratch)" ''
}

@test "a package's index has the bytes of its tree's, and a .deb needs no room on disk" {
	debug_tree "boot/vmlinux-$RELEASE"
	for compression in xz zstd gzip none; do
		make_deb tree linux-image-dbg debug.ddeb "-Z$compression"
		TMPDIR=/nonexistent indexes_alike debug.ddeb
	done
	says 'up to date' probedex-index --update -o index debug.ddeb
	placed_module net/more
	make_deb tree linux-image-dbg debug.ddeb
	probedex-index -q -o expected tree
	indexes_alike --update debug.ddeb
}

@test "vmlinux may come after the modules" {
	debug_tree "lib/modules/$RELEASE/vmlinux"
	make_deb tree linux-image-dbg debug.deb
	TMPDIR=/nonexistent indexes_alike debug.deb
}

@test "files in any order, stripped twins, hard links and several packages give the same bytes too" {
	debug_tree "boot/vmlinux-$RELEASE"
	ln tree/usr/lib/debug/lib/modules/*/kernel/fs/able.ko tree/again.ko
	(cd tree && find . ! -type d | sort -r | tar -czf ../reversed.tar.gz -T -)
	indexes_alike reversed.tar.gz
	rm tree/again.ko
	(cd tree && { echo usr/lib/debug/boot/* && find usr -name '*.ko' | sort -r; } | tar -cf ../late.tar -T -)
	indexes_alike late.tar

	mkdir code
	for module in tree/usr/lib/debug/lib/modules/*/kernel/fs/*.ko; do
		objcopy -g "$module" "code/${module##*/}"
		objcopy --only-keep-debug "$module"
	done
	probedex-index -q -o expected tree code
	make_deb tree linux-image-dbg debug.deb
	tar --zstd -cf code.tar.zst code
	indexes_alike debug.deb code.tar.zst
	refuses 1 'name another directory in TMPDIR' env TMPDIR=/nonexistent probedex-index -o index debug.deb code.tar.zst
}

@test "source comes from a package or a tar file as from its tree" {
	probedex-index -q -o expected --embed-statements "$SOURCE" "$VMLINUX"
	mkdir -p source/usr/src
	tar -C "$SOURCE" --transform 's|^[.]|linux-source-6.12|' -cJf source/usr/src/linux-source-6.12.tar.xz .
	make_deb source linux-source-6.12 source.deb
	indexes_alike "$VMLINUX" source.deb
	indexes_alike "$VMLINUX" source/usr/src/*.tar.xz
	indexes_alike "$VMLINUX" --embed-statements source.deb
	indexes_alike "$VMLINUX" --embed-statements source/usr/src/*.tar.xz
}

# hostile NAME PYTHON: a tar file with vmlinux, after the entries that the code adds.
hostile() {
	python3 - "$1" "$VMLINUX" <<-END
		import io, os, sys, tarfile
		out = tarfile.open(sys.argv[1], "w:gz")
		def add(name, link=None, kind=tarfile.SYMTYPE, content=b"planted"):
		    info = tarfile.TarInfo(name)
		    if link:
		        info.type, info.linkname = kind, link
		    else:
		        info.size = len(content)
		    out.addfile(info, None if link else io.BytesIO(content))
		$2
		out.add(sys.argv[2], "vmlinux")
		out.close()
	END
}

@test "nothing in an archive is written outside, leads outside, or grows without bound" {
	mkdir outside
	echo mine >outside/file
	cp "$BUILT/two.ko" outside/
	hostile up.tgz 'add("a/../../../../outside/up")'
	refuses 1 'would be outside it' probedex-index -o index up.tgz
	hostile links.tgz 'here = os.getcwd() + "/outside"
add(here + "/absolute"); add("far", here); add("far/through"); add("up", "../../../../outside"); add("up/through")
add("self", "."); add("chain", "self/self/self/self/../../../../outside"); add("chain/through")
add("hard", here + "/file", tarfile.LNKTYPE); add("hard"); add("two.ko", here + "/two.ko"); add("device", "x", tarfile.CHRTYPE)'
	probedex-index -q -o index links.tgz
	prints vmlinux probedex -i index --sql 'SELECT module FROM modules'
	assert_equal "$(cd outside && echo * && cat file)" $'file two.ko\nmine'

	hostile bomb.tgz 'add("vast.ko", content=bytes(300 << 20))'
	refuses 1 'more than 100 times its size' probedex-index -o index bomb.tgz
	assert_equal "$(ls -A scratch)" ''
}

@test "a damaged package is an error, and leaves the old index" {
	debug_tree "boot/vmlinux-$RELEASE"
	make_deb tree linux-image-dbg debug.deb
	cp expected index
	head -c $(($(stat -c %s debug.deb) - 2000)) debug.deb >short.deb
	cp debug.deb spoiled.deb
	overwrite spoiled.deb 3000 xxxx
	echo text >text.rpm

	# Only their checksums, which come after the last file, tell that these are damaged.
	tar -cf - tree | python3 -c 'import gzip, sys
sys.stdout.buffer.write(gzip.compress(sys.stdin.buffer.read(), 0).replace(b"vfs_read", b"vfs_rXad"))' >renamed.tar.gz
	tar -cJf unsummed.tar.xz -b 2000 tree
	overwrite unsummed.tar.xz $(($(stat -c %s unsummed.tar.xz) - 30)) xxxx
	for package in short.deb spoiled.deb text.rpm renamed.tar.gz unsummed.tar.xz; do
		refuses 1 "cannot unpack $package" probedex-index -o index $package
	done
	cmp expected index
}

@test "what a killed run has unpacked is removed by the next" {
	mkdir -p scratch/probedex-index.killed/{.scratch,0} scratch/probedex-index.notes
	tar -C "$BUILT" -cf kernel.tar vmlinux
	probedex-index -q -o index kernel.tar
	assert_equal "$(ls scratch)" probedex-index.notes
}
