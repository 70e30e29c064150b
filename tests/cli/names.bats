#!/usr/bin/env bats
# What the names, words and operators of an expression mean, and what is refused as unclear.
# shellcheck disable=SC2016,SC2154

load fixture

# index_source: adds standard input to the fixture kernel, as own.c.
index_source() {
	cat >own.c
	link_kernel vmlinux "${UNITS[@]}" "$PWD/own.c"
	reindex -q vmlinux
}

@test "what another .c file keeps to itself needs that file's name" {
	echo 'enum { shared = 4 };' >own.h
	index_source <<-END
		#include "own.h"
		static volatile struct { int pad, id; } family;
		enum { active = 6, IDLE };
		int own(void) { return family.id + active + shared; }
	END
	local own
	own=$(query -D 'own id=family.id active' | cut -d' ' -f3-)
	assert_contains "$own" 'active=\6:s32'
	refuses 1 'is written family@own.c' query -D 'vfs_read family.id'
	refuses 1 'is written active@own.c' query -D 'vfs_read active'
	refuses 1 'is written IDLE@own.c' query --trace -n 'vfs_read if count + 1 == IDLE'
	refuses 1 'is written family@own.c' query -D 'vfs_read family@fs/open.c'
	fetches 'vfs_read family@own.c.id active@own.c' "$own"
	fetches 'vfs_read n=(active@own.c/2-1) shared' 'n=\2:s32 shared=\4:s32'
	fetches 'tick state@net/open.c' "$(query -D 'net_show state' | cut -d' ' -f3-)"
	fetches 'net_show state@fs/open.c' "$(query -D 'vfs_read state' | cut -d' ' -f3-)"
	refuses 1 'write one of state@fs/open.c, state@net/open.c' query -D 'tick state@open.c'
	says '' query --trace -n 'vfs_read count:name(IDLE) count:name(IDLE@own.c)'
}

# filtered DEFINITION [OPTION...]: the one comparison that tracefs gets, as FETCH OPERATOR OPERAND.
filtered() {
	local plan
	plan=$(query --trace -n --engine tracefs -a "$@") || return
	echo "$(grep -o '__where0=[^ ]*' <<<"$plan" | cut -d= -f2) $(sed -n 's/^# filter: [^ ]* //p' <<<"$plan")"
}

@test "sizeof and casts are read as the compiler reads them, whatever a typedef is called" {
	local text
	local declarations='typedef unsigned long long u64; typedef unsigned u32; typedef unsigned char octet;
		u64 a; u32 b; octet c;' local='const int delta_t = 9, octets = 3;'
	local texts=('sizeof(u64) - 1' 'sizeof(u32) * 2' 'sizeof (u64) + 100' 'sizeof(u64) & 12' 'sizeof(octet) % 2'
		'sizeof(const u32) -1' 'sizeof(u32 *) - 1' '1 + sizeof(octet) - sizeof(u32) + 9' 'sizeof(a) - 1'
		'sizeof -c * 2' 'sizeof((octet)a) + 1' '(octet)-1' '(octet) ~1' '2 * (octet) - 1' '(octet) + 257 * 2'
		'(delta_t) - 1' '(delta_t) * 2' '2 * (octets) - 1' "'\\xff' + 1" '1 + (u32)-1')
	index_source <<<"$declarations int own(void) { $local return delta_t + octets; }"
	{
		echo "#include <stdio.h>
			$declarations int main(void) { $local"
		printf 'printf("n=\\\\%%ld:s64\\n", (long)(%s));\n' "${texts[@]}"
		echo '}'
	} | gcc -w -x c -o judge -
	for text in "${texts[@]}"; do
		query -D "own n=((long)($text))" | cut -d' ' -f3
	done >ours
	assert_equal "$(cat ours)" "$(./judge)"
	assert_equal "$(filtered 'vfs_read if count > sizeof(u64) + 100')" '%dx:u64 > 108'
	assert_equal "$(filtered 'vfs_read count' --where 'count == (octet)-1')" '%dx:u64 == 255'
	refuses 2 probedex: query -D 'own n=(sizeof(u32)c)'
}

@test "only a lone word that names nothing is text" {
	local word
	for word in dd kworker/0 kworker/0:1 systemd-journal a.out g++ 123 tick; do
		assert_equal "$(filtered "vfs_read if comm == $word")" " == \"$word\""
	done
	assert_equal "$(filtered 'vfs_read buf if buf == hello')" '+0(%si):string == "hello"'
	assert_equal "$(filtered 'vfs_read buf if buf ~ count*')" '+0(%si):string ~ "count*"'
	for word in 0L '(0)' 00 NULL 1-1; do
		assert_equal "$(filtered "vfs_read buf if buf != $word")" '%si:u64 != 0'
	done
	for word in 'file->name' 'fiel->name' buf count jiffies NULL 0 '$comm' 'file[0].name' '*buf' buf+1; do
		refuses 1 "write \"$word\"" query --trace -n "vfs_read if comm != $word"
	done
	for word in buf count jiffies NULL 0 buf+1; do
		refuses 1 "write \"$word\"" query --trace -n 'vfs_read file->cb' --where "cb == $word"
	done
	says '' query --trace -n 'vfs_read file->cb if cb == file->name'
	refuses 1 'write "file->name"' query --trace -n 'vfs_read buf if buf ~ file->name'
	refuses 1 'or (long)buf to compare the address' query --trace -n 'vfs_read buf if buf == 5'
	refuses 1 'or (long)buf to compare the address' query --trace -n 'vfs_read buf if buf == count'
	refuses 1 'fiel is not among its arguments' query --trace -n 'vfs_read buf if buf == fiel->name'
	refuses 1 'tracefs can only compare' filtered 'vfs_read buf if buf == file->name'
	says '' query --trace -n --engine bpf 'vfs_read buf if buf == file->name'
}

@test "an operand that only starts with a quote is no text" {
	refuses 1 'means something in C' query --trace -n 'vfs_read if comm == "a" + 1'
	refuses 2 'is no number' query --trace -n 'vfs_read buf if buf == "a"[0]'
}

@test "an address that is compared with text gets a warning" {
	says 'write "10.1.2.3"' query --trace -n 'vfs_read buf if buf == 10.1.2.3'
	run -0 query --trace -n 'vfs_read if (unsigned char *)buf == 10.1.2.3'
	assert_lacks "$output" 'compare the text'
}

@test "a local variable hides an enumerator, as in C" {
	index_source <<<'enum mode { idle, busy }; int own(enum mode mode) { const int busy = 7; return mode + busy; }'
	assert_equal "$(filtered 'own if mode == busy')" '%di:u32 == 7'
}

@test "a function's bare name is compared only with what can be its address" {
	refuses 1 'write &tick' query --trace -n 'vfs_write if flags == tick'
	index_source <<<'static void size(void) {} void (*hook)(void) = size; long own(long n) { return n; }'
	refuses 1 'write &size' query --trace -n 'vfs_read if count == size'
	says '' query --trace -n -a 'vfs_read if count == &size || hook == size || count == tick' -a 'own if n == size'
}

@test "a name that is both a variable's and, unasked, an argument's is refused" {
	refuses 1 'write buf=*buf' query --trace -n 'vfs_read *buf if buf != NULL'
	says '' query --trace -n 'vfs_read%return *buf $entry(count) if $entry(*buf) && count'
	assert_equal "$(filtered 'vfs_read first=*buf if buf != NULL')" '%si:u64 != 0'
	assert_equal "$(filtered 'vfs_read buf=*buf if buf != 0')" '+0(%si):s8 != 0'
}

index_addresses() {
	index_source <<-END
		typedef unsigned short u16, __be16, __le16;
		typedef unsigned __be32;
		typedef unsigned long __be64;
		struct sin { __be16 port, other; __be32 address; __be64 wide; __le16 little; u16 plain; char bytes[8]; };
		long own(struct sin *sin) { return sin->port; }
	END
}

@test "arithmetic on a number in the other byte order is refused, with both spellings" {
	local text
	index_addresses
	for text in 'sin->port == 8080' '8080 != sin->port' 'sin->port < sin->other' 'sin->port & 0xff' 'sin->port + 1' \
		'-sin->port' 'sin->port == sin->plain' 'sin->bytes[sin->port]' 'sin->port > htons(80)' '(sin ? sin->port : 80)'; do
		refuses 1 'write ntohs(sin->port) for the number that a trace shows, or (u16)sin->port for' query --trace -n "own if $text"
	done
	refuses 1 'ntohs(sin->port)' query --trace -n 'own sin->bytes:text(sin->port)'
	refuses 1 'ntohl(sin->address)' query --trace -n 'own n=(sin->address >> 8)'
	refuses 1 'be64_to_cpu(sin->wide)' query --trace -n 'own if sin->wide == 1'
	refuses 1 'other byte order' query --trace -n 'own if (sin->port & htons(0xff)) == 80'
	run -0 query --trace -n 'own n=sizeof(sin->port+1) if sin->port == sin->other && sin->port != 0 && !sin->port &&
		sin->address != 0xffffffff && sin->little == 80 && ntohs(sin->port) > 1024 && sin->port & ~htons(3)'
	assert_lacks "$output" warning
}

@test "htons and its kin convert, and an argument's name is not swapped twice" {
	index_addresses
	fetches 'own a=htons(0x1234) b=ntohl(0x12345678) c=cpu_to_be64(1) d=le16_to_cpu(0x11234) e=__swab32(1)' \
		"a=\\$((0x3412)):x16 b=\\$((0x78563412)):x32 c=\\$((1 << 56)):x64 d=\\$((0x1234)):x16 e=\\$((1 << 24)):x32"
	local text
	for text in 'if sin->port == htons(0x1f90)' 'if (u16)sin->port == 0x901f' 'p=sin->port if p == 0x1f90' \
		'p=sin->port if p == htons(0x1f90)'; do
		assert_equal "$(filtered "own $text")" "+0(%di):u16 == $((0x901f))"
	done
}

@test "a text that is too long for a task's name or an array is told of at the start" {
	index_source <<<'struct task_struct { char comm[16]; }; long own(struct task_struct *p) { return *p->comm; }'
	local name
	for name in comm '$comm' 'current->comm' 'p->comm'; do
		says 'compare it with "a_very_long_pro"' query --trace -n "own if $name == \"a_very_long_prog\""
		says 'shorten the glob' query --trace -n "own if $name ~ \"a_very_long_pro[a-z]*\""
		run -0 query --trace -n "own if $name == \"a_very_long_pro\" || $name ~ \"*a_very_long_pr[a-z]*\""
		assert_lacks "$output" warning
	done
	says 'compare it with "a_very_long_pro"' query --trace -n 'own who=p->comm:string if who != a_very_long_program'
	says 'file->cb has room for 8 characters' query --trace -n 'vfs_read if file->cb == "123456789"'
}

@test "a clone has a result only if a caller shows it, and no numbered arguments" {
	index_source <<-END
		volatile int seen;
		struct pair { int a, b; };
		static __attribute__((noinline)) int dropped(struct pair *p) { seen = p->b; return seen + 7; }
		static __attribute__((noinline)) int kept(struct pair *p) { seen = p->b; return seen + 9; }
		void own(struct pair *p) { dropped(p); int got = kept(p); seen = got; }
	END
	assert_equal "$(nm vmlinux | grep -cE ' (dropped|kept)\.isra')" 2
	assert_equal "$(objdump -d --disassemble=dropped.isra.0 vmlinux | grep -c '\$0x7')" 0
	refuses 1 'may have dropped the result of dropped.isra.0' query -D 'dropped%return $retval'
	refuses 1 'may have dropped the result' query --trace -n 'dropped%return if retval < 0'
	fetches 'dropped%return a=$retval:x b=retval:s32 c=%ax' 'a=$retval:x32 b=$retval:s32 c=%ax'
	fetches 'kept%return got=$retval' 'got=$retval:s32'
	refuses 1 'may have changed the parameters of kept.isra.0' query -D 'kept $arg1'
}

@test "an added event has a signed bitfield exactly, or not at all" {
	index_source <<<'struct bits { int low : 5, pad : 3, byte : 8, half : 16; }; int own(struct bits *b) { return b->low; }'
	refuses 1 'signed bitfield' query -D 'own b->low'
	refuses 1 '--trace can show it' query -D 'own b->low:s'
	fetches 'own b->low:u b->byte b->half' 'low=+0(%di):b5@0/32 byte=+1(%di):s8 half=+2(%di):s16'
	assert_equal "$(filtered 'own b->low if low == -2')" '+0(%di):b5@0/8 == 30'
	assert_equal "$(filtered 'own b->byte if byte == -2')" '+1(%di):s8 == -2'
}
