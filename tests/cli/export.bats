#!/usr/bin/env bats
# --export on fixtures: every architecture and toolchain against LLVM's tools, and the files' safety.

load fixture

VALUES=("$FIXTURES"/values/{values,other,start}.c)

# What LLVM says of a file's symbols, lines, inlined calls and unwind rules, without directories.
described() {
	local file=$1 symbols
	# A linker applies a module's relocations.
	if [[ $1 = *.ko ]]; then
		file=linked
		llvm-objcopy -R .ARM.exidx -R .rel.ARM.exidx "$1" unlinked.o
		"${COMPILER[@]}" "${FIXTURE_FLAGS[@]}" -o linked unlinked.o 2>/dev/null
	fi
	symbols=$(llvm-nm -S --defined-only "$file" | awk 'NF == 4 && $3 ~ /^[tT]$/ && $4 !~ /^[$.]/ && $2 !~ /^0*$/')
	cut -d' ' -f2- <<<"$symbols"
	while read -r start size _; do
		seq $((16#$start + 8)) 4 $((16#$start + 16#$size - 1))
	done <<<"$symbols" | llvm-symbolizer --basenames --obj="$file" | sed 's/:[0-9]*$//; s|.*/||'
	llvm-dwarfdump --debug-frame "$file" | sed -n 's/^  0x[0-9a-f]*: CFA/CFA/p' | sort
}

# An export has no code to check calls and labels against.
tables_of() {
	probedex -i "$1" --sql 'SELECT subprogram, function, scope, name, type, line FROM variables ORDER BY 1, 2, 3, 4, 5, 6'
	probedex -i "$1" --sql 'SELECT name, symbol, offset, size, caller, call_line, is_call FROM inline_instances'
	"$TOP/tests/values/cases.py" list | grep -vE '=\w+(/\w+|:[a-z_]+)(%return)?( |$)' | probedex -i "$1" -s "$FIXTURES/values" --batch - 2>/dev/null || true
}

# exports_alike FILE: LLVM describes the export as it does the file, and indexing it gives the same answers.
exports_alike() {
	local written
	probedex-index -q --strict -o first "$1"
	written=$(probedex -q -i first --export out --no-image --json | jq -r .path)
	described "$1" >expected
	[ "$(grep -c 'values.c:[1-9]' expected)" -gt 50 ]
	[ "$(grep -c CFA expected)" -gt 20 ]
	described "$written" | diff expected - | head -n 20 | (! grep .)

	# LLVM does not know GCC's pointers to what has no address, in the original either.
	assert_equal "$(llvm-dwarfdump --verify "$written" | grep '^error' | grep -v 'invalid DWARF expression\|Aggregated\|Invalid DWARF expressions')" ''
	llvm-objcopy --strip-debug "$1" "out/$1"
	probedex-index -q -o second "$written" "out/$1"
	diff <(tables_of first) <(tables_of second) | head -n 20 | (! grep .)
	rm -r out
}

# both_kinds COMPILER FLAG...: a linked file, and a module.
both_kinds() {
	need "$1" llvm-nm llvm-symbolizer llvm-dwarfdump jq
	COMPILER=("$@")
	"$@" "${FIXTURE_FLAGS[@]}" "${LAST_FLAG:--g}" -o vmlinux "${VALUES[@]}"
	exports_alike vmlinux
	[ -z "${LINKED_ONLY:-}" ] || return 0
	"$@" "${FIXTURE_FLAGS[@]}" "${LAST_FLAG:--g}" -r -o values.ko "${VALUES[@]}"
	exports_alike values.ko
}

@test "x86-64: GCC with DWARF 5 and 4, without optimisation, with LTO and with .eh_frame" {
	both_kinds gcc -O2
	both_kinds gcc -O2 -gdwarf-4
	both_kinds gcc -O0
	LINKED_ONLY=1 both_kinds gcc -O2 -flto
	LINKED_ONLY=1 LAST_FLAG=-fasynchronous-unwind-tables both_kinds gcc -O2
}

@test "clang, for every architecture" {
	for target in x86_64-linux-gnu i386-linux-gnu aarch64-linux-gnu arm-linux-gnueabi powerpc64le-linux-gnu; do
		both_kinds clang "--target=$target" -fuse-ld=lld -O2
	done
	both_kinds clang --target=riscv64-linux-gnu -fuse-ld=lld -O2 -mno-relax
	both_kinds clang --target=s390x-linux-gnu -O2
}

@test "gdb sees each type as its source has it, and the struct of a name that its own file defines" {
	need gdb
	cat >a.c <<-'END'
		typedef int wide __attribute__((aligned(32)));
		enum { SHARED = 1 };
		struct item { int id; int (*log)(const char *, ...); int (*old)(); char grid[2][3]; wide w; long none[0]; char rest[]; } *item_a;
		int in_a(int count, ...) { struct item { double local; } own = { count }; return own.local + SHARED; }
	END
	cat >b.c <<-'END'
		enum { SHARED = 2 };
		struct item { char *name; unsigned flag : 3; } *item_b;
		void _start(void) { item_b->flag = SHARED; }
	END
	gcc "${FIXTURE_FLAGS[@]}" -o vmlinux a.c b.c
	reindex -q vmlinux
	query -q --export out --no-image
	asked=(-ex 'ptype /o *item_a' -ex 'ptype /o *item_b' -ex 'whatis in_a' -ex 'p _Alignof(wide)'
		-ex 'list _start' -ex 'ptype struct item' -ex 'p (int)SHARED' -ex 'info types item')
	gdb -nx -batch vmlinux "${asked[@]}" >expected
	assert_contains "$(cat expected)" 'int (*log)(const char *, ...);'
	gdb -nx -batch out/boot/* "${asked[@]}" | sed 's|File \./|File |' | diff expected -
}

@test "the layout is a debug package's, and the same index gives the same bytes" {
	id=$(readelf -n "$VMLINUX" | sed -n 's/.*Build ID: //p')
	run -0 query --export one --no-image
	[[ $output = 'one: wrote 3 files, '* ]]
	query -q --export two --no-image
	diff -r one two
	for link in "one/.build-id/${id:0:2}/${id:2}.debug" "one/vmlinux-$RELEASE" "one/lib/modules/$RELEASE/vmlinux"; do
		assert_equal "$(realpath "$link")" "$PWD/one/boot/vmlinux-$RELEASE"
	done
	assert_contains "$(readelf -n "one/boot/vmlinux-$RELEASE")" "$id"
	assert_contains "$(readelf -h "one/lib/modules/$RELEASE/extra/two.ko")" 'REL (Relocatable file)'
	prints 'one: wrote 0 files, 0.0 kB; 3 up to date' query --export one --no-image
}

@test "links are right where lib is a link, and after another build of the release is exported" {
	mkdir -p out/usr/lib
	ln -s usr/lib out/lib
	query -q --export out --no-image
	link_kernel other "${UNITS[@]}" -Os
	reindex -q other
	query -q --export out --no-image
	assert_equal "$(find out -xtype l)" ''
	for link in out/.build-id/*/*; do
		assert_contains "$(readelf -n "$link")" "$(basename "$(dirname "$link")")$(basename -s .debug "$link")"
	done
}

@test "-m takes names and globs, as they are typed" {
	for chosen in two ' tw* , ' two,two "$BUILT/two.ko"; do
		assert_equal "$(query --export out --no-image -m "$chosen" --json | jq -r .module | xargs)" 'vmlinux two'
	done
	assert_equal "$(query --export out --no-image -m vmlinux --json | jq -r .module)" vmlinux
	refuses 1 "no module of the index matches 'three'" query --export out -m two,three
	refuses 2 'needs a directory' query --export ''
	refuses 2 'cannot be combined' query --export out --image x --no-image
}

@test "the code comes from a boot image of the same build, however that is wrapped" {
	objcopy -S "$VMLINUX" plain
	gzip -k plain
	zstd -q plain
	python3 - <<-'END'
		import lzma, struct
		packed = lzma.compress(open("plain", "rb").read())
		header = bytearray(1024)
		header[0x1f1], header[0x202:0x206] = 1, b"HdrS"
		header[0x248:0x250] = struct.pack("<II", 16, len(packed) + 4)
		open("bzImage", "wb").write(header + bytes(16) + packed + b"size")
		open("zboot", "wb").write(b"MZ\0\0zimg" + struct.pack("<II", 16, len(packed)) + packed)
	END
	objcopy -O binary -j .text "$VMLINUX" expected
	for image in plain plain.gz plain.zst bzImage zboot; do
		query -q --export "out-$image" -m vmlinux --image $image
		objcopy -O binary -j .text "out-$image"/boot/* code
		cmp expected code
	done

	mkdir -p root/boot
	run -0 env PROBEDEX_SYSROOT="$PWD/root" probedex -i "$INDEX" --export found
	assert_contains "$output" 'crash will refuse it: there is no boot image'
	cp bzImage "root/boot/vmlinuz-$RELEASE"
	PROBEDEX_SYSROOT=$PWD/root query --export found
	cmp found/boot/* out-plain/boot/*

	link_kernel other "${UNITS[@]}" -Os
	head -c 1100 bzImage >short
	refuses 3 'is not the boot image of the build' query --export found --image other
	refuses 1 'is damaged, or no boot image' query --export found --image short
	refuses 1 'cannot read the boot image' query --export found --image absent
	cmp found/boot/* out-plain/boot/*
}

@test "no file that probedex did not write is replaced, and a failure leaves no part" {
	mkdir -p out/boot
	cp "$VMLINUX" "out/boot/vmlinux-$RELEASE"
	run -0 query --export out --no-image
	assert_contains "$output" 'kept 1 from a debug package'
	cmp "$VMLINUX" out/boot/*
	echo mine >"out/boot/vmlinux-$RELEASE"
	refuses 1 'is in the way, and is no export' query --export out --no-image
	assert_equal "$(cat out/boot/*)" mine

	refuses 1 'File too large' sh -c "ulimit -f 4; probedex -i '$INDEX' --export small --no-image"
	assert_equal "$(find small ! -type d)" ''
	for _ in 1 2 3; do query -q --export raced --no-image & done
	wait
	query -q --export alone --no-image
	diff -r raced alone
}

@test "--release and --build-id choose among the machine's indexes" {
	id=$(readelf -n "$VMLINUX" | sed -n 's/.*Build ID: //p')
	mkdir -p "root/lib/modules/$RELEASE"
	cp "$INDEX" "root/lib/modules/$RELEASE/probedex.db"
	export PROBEDEX_SYSROOT=$PWD/root
	for choice in "--release=$RELEASE" "--release= $RELEASE"$'\r' "--build-id=$id" "--build-id=${id^^}"; do
		assert_contains "$(probedex "$choice" --info)" "$id"
	done
	refuses 3 'no index of 1.0' probedex --release 1.0 --info
	refuses 3 'no index of the build 00ff' probedex --build-id 00ff --info
	refuses 2 'is no build id' probedex --build-id xyz --info
	refuses 2 'about the running kernel' probedex --release 1.0 -a vfs_read
	refuses 2 'do not go with -i' query --release 1.0 --info

	link_kernel other "${UNITS[@]}" -Os
	probedex-index -q -o other.db other
	refuses 3 'several builds of' env PROBEDEX_PATH="$PWD/other.db" probedex --release "$RELEASE" --info
}

@test "an index of the first release exports what it has, and says what it lacks" {
	need sqlite3 llvm-symbolizer
	cp "$INDEX" own.db
	sqlite3 own.db 'DELETE FROM blocks WHERE id >> 56 >= 20'
	run -0 query --export out --no-image
	assert_contains "$output" 'has no unwind rules'
	addresses=$(nm -S "$VMLINUX" | awk '$3 == "T" { print "0x" $1 }')
	diff <(llvm-symbolizer --basenames --obj="$VMLINUX" <<<"$addresses" | sed 's/:[0-9]*$//') \
		<(llvm-symbolizer --basenames --obj="out/vmlinux-$RELEASE" <<<"$addresses" | sed 's/:[0-9]*$//')
}
