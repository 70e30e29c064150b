#!/usr/bin/env bats
# libprobedex and the recipes for other tracers, on a real kernel.
# shellcheck disable=SC2016

load guest

# bats test_tags=long
@test "6.12: the library adds and deletes, also when memory runs out, and its example attaches with libbpf" {
	need clang
	guest 6.12 library
}

@test "the installed library serves C++ and Python" {
	need clang++ python3
	install_library "$BUILD" "$PWD"
	export PKG_CONFIG_PATH=$PWD/lib/pkgconfig LD_LIBRARY_PATH=$PWD/lib
	assert_equal "probedex $(pkg-config --modversion probedex)" "$(probedex --version)"
	pkg-config --cflags --libs probedex | xargs clang++ -Wall -Wextra -Wpedantic -Werror -xc++ "$TOP/tests/library/contract.c"
	assert_contains "$(readelf -d a.out)" libprobedex.so.1
	index=$(kernel_index 6.12 dummy)
	recipe scripting.md first >first.c
	pkg-config --static --cflags --libs probedex | xargs cc -static first.c
	pkg-config --cflags --libs probedex | xargs cc -Wall -Werror first.c
	mkdir -p sys/kernel
	objcopy -O binary -j .notes "$(kernel_dir 6.12)/vmlinux" sys/kernel/notes
	assert_contains "$(PROBEDEX_SYSROOT=$PWD PROBEDEX_PATH=$index ./a.out)" "vfs_write: $(probedex -i "$index" -D 'add_wchar amt' | sed -n 's/.* vfs_write+.*=//p')"
	address=$(printf %x $((0x$(nm "$(kernel_dir 6.12)/vmlinux" | sed -n 's/ T vfs_read$//p') + 256)))
	assert_equal "$("$TOP/docs/examples/symbolize.py" "$index" "$address")" "$(probedex -i "$index" --addr vfs_read+0x100)"
	run -1 "$TOP/docs/examples/symbolize.py" absent 0
	assert_contains "$output" 'cannot open the index absent'
}

@test "a handle's memory is bounded" {
	need time
	export INDEX
	INDEX=$(kernel_index 6.12 dummy)
	probedex -i "$INDEX" -F '!*.*' | awk 'NR % 8 == 0 { print "resolve " $0 " $params" }' >questions
	cat questions questions | command time -f %M -o usual "$BUILD/tests/library/ask" >answers
	cat questions questions | CACHE_BYTES=12000000 command time -f %M -o small "$BUILD/tests/library/ask" | cmp - answers
	[ "$(cat usual)" -gt 45000 ]
	[ "$(cat small)" -lt 35000 ]
}

# bats test_tags=long
@test "6.12: the recipe for bpftrace reads an inlined function's parameter" {
	need bpftrace jq
	mkdir tree
	{ command -v bpftrace && ldd "$(command -v bpftrace)" | grep -o '/[^ :]*'; } | xargs cp -L --parents -t tree
	probedex() { command probedex -i "$(kernel_index 6.12 dummy)" "$@"; }
	eval "$(recipe scripting.md bpftrace)"
	{
		echo 'PATH=$PATH:/usr/bin; set -- dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none'
		echo "$(recipe scripting.md run-bpftrace | sed 's/^sudo //') -c \"/bin/\$*\""
	} >script
	GUEST_TREE=tree run -0 "$TOP/tests/guest/boot" "$(kernel_dir 6.12)" script add_wchar.bt
	assert_contains "$output" '@bytes[dd]: 1234'
}
