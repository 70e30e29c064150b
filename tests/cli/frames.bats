#!/usr/bin/env bats
# Frames as an oops prints them. Sizes come from nm: the distance to the next symbol.
# shellcheck disable=SC2016,SC2154

load fixture

# sizes_of SYMBOL [ELF]: one for each symbol of the name, ascending by address.
sizes_of() {
	local address name start=
	while read -r address _ name; do
		[ -z "$start" ] || [ "$address" = "$start" ] || {
			printf '%#x\n' $((0x$address - 0x$start))
			start=
		}
		[ "$name" != "$1" ] || start=$address
	done < <(nm -n --defined-only "${2:-$VMLINUX}" | grep -i ' t ')
}

@test "the size chooses among namesakes" {
	printf '%s\n' 'volatile long v;' \
		'static __attribute__((noipa, used)) long type_show(long a) { v = a; v = a * 77; v = a * 99; v = a * 555; v = a * 7777; return v; }' \
		'void after(void) { v = 1; }' >third.c
	link_kernel vmlinux "${UNITS[@]}" "$PWD/third.c" -fno-toplevel-reorder
	reindex vmlinux
	size=$(sizes_of type_show vmlinux | tail -n 1)
	refuses 1 '3 symbols named type_show' query --addr type_show+0x0
	assert_contains "$(query --addr "type_show+0x0/$size")" third.c:2
	prints "p:probe/type_show _stext+$((0x$(address_of type_show vmlinux | tail -n 1) - 0x$(address_of _stext vmlinux)))" \
		query -D "type_show+0x0/$size"
}

@test "a frame of another build is refused, and an offset past the end is warned of" {
	size=$(sizes_of vfs_read)
	prints "$(query --addr vfs_read+0x0)" query --addr "vfs_read+0x0/$size"
	refuses 1 "another build's frame" query --addr "vfs_read+0x0/$(printf %#x $((size + 1)))"
	refuses 1 "another build's frame" query --addr "vfs_read+$(printf %#x $((size + 1)))/$size"
	refuses 1 "another build's" query -D "vfs_read+0x0/$(printf %#x $((size + 1)))"
	says 'past the end of vfs_read' query --addr "vfs_read+$size"
	assert_contains "$(query --addr "vfs_read+$size/$size")" "vfs_read+$size"
}

@test "a return address is told from the instruction at it" {
	offset=$(($(offset_of clobber 'call.*<tick>') + 5))
	says "the call is at fs/open.c:$(line_of 'tick();' fs/open.c)" \
		query --addr "clobber+$(printf %#x "$offset")/$(sizes_of clobber)"
	assert_contains "$output" "fs/open.c:$(line_of 'consume(0)' fs/open.c)"
}

@test "the tag chooses the module, and a name that only one module has needs none" {
	prints "$(query -m two --addr helper+0x0)" query --addr 'helper+0x0 [two]'
	assert_contains "$(query --addr 'helper+0x0 [net_one 0123abcd]')" '[net_one]'
	assert_contains "$(query --addr two_xmit+0x0)" '[two]'
	refuses 1 'several modules' query --addr helper+0x0
	refuses 1 'no module three' query --addr 'helper+0x0 [three]'
}

@test "an offset that may be decimal or hexadecimal is asked about" {
	refuses 1 'write vfs_read+0xc if it is decimal, as -D and crash print it, or vfs_read+0x12' query --return --addr vfs_read+12
	refuses 1 'two meanings' query --addr 'two_xmit+10 [two]'
	prints "$(query --addr vfs_read+0x9 --addr vfs_read+0xc)" query --addr vfs_read+9 --addr vfs_read+c
	size=$(sizes_of vfs_read)
	prints "$(query --addr vfs_read+0x10)" query --addr "vfs_read+10/$size"
}
