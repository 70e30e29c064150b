#!/usr/bin/env bats
# --decode, on frames that are given by their addresses: by crash, and by a kernel without kallsyms.
# shellcheck disable=SC2016,SC2153,SC2154

load logs

MOVED=0x13400000
OFFSET="Kernel Offset: $MOVED from 0xffffffff81000000 (relocation range: 0xffffffff80000000-0xffffffffbfffffff)"

# live SYMBOL OFFSET [ELF]: where KASLR has put it.
live() {
	printf %016x $((0x$(address_of "$1" "${3:-}") + $2 + MOVED))
}

# The oops, with an address in place of each frame.
bare_oops() {
	oops | sed "s|vfs_write+[^ ]*|0x$(live vfs_write "$(offset_of vfs_write '[(]%rdi[)]')")|; s|clobber+[^ ]*|0x$(live clobber "$RETURN")|"
}

panic() {
	printf '[   12.4] %s\n' 'Kernel panic - not syncing: Fatal exception' "${1:-$OFFSET}" '---[ end Kernel panic - not syncing: Fatal exception ]---'
}

# What tells two forms of the same oops apart is left out.
essence() {
	query --decode --json | jq -c 'select(.type == "oops") | del(.input_line, .frames[].size, .frames[].address)'
}

# The same crash as crash's bt prints it.
bt() {
	local load zero=0000000000000000
	load=$(offset_of vfs_write '[(]%rdi[)]')
	cat <<END
PID: 7        TASK: ffff8d4642838000  CPU: 1    COMMAND: "a-long-name"
 #0 [ffffc90000013c00] machine_kexec at ffffffff94500123
 #1 [ffffc90000013d00] asm_exc_page_fault at ffffffff94600c02
    [exception RIP: vfs_write+$load]
    RIP: $(live vfs_write "$load")  RSP: ffffc90000013e00  RFLAGS: 00010246
    RAX: $zero  RBX: $zero  RCX: $zero
    RDX: $zero  RSI: 00000000fffffffe  RDI: $zero
    RBP: $zero   R8: $zero   R9: $zero
    R10: $zero  R11: $zero  R12: $zero
    R13: $zero  R14: $zero  R15: $zero
    ORIG_RAX: ffffffffffffffff  CS: 0010  SS: 0018
 #2 [ffffc90000013e08] clobber at $(live clobber "$RETURN")
    RIP: 000000000047b7a0  RSP: 00007ffe56536978  RFLAGS: 00000202
    RAX: $zero  RBX: $zero  RCX: $zero
    RDX: $zero  RSI: 0000000000000001  RDI: $zero
    RBP: $zero   R8: $zero   R9: $zero
    R10: $zero  R11: $zero  R12: $zero
    R13: $zero  R14: $zero  R15: $zero
    ORIG_RAX: 0000000000000001  CS: 0033  SS: 002b
END
}

@test "bare addresses get their lines, variables and access once a panic gives the offset" {
	need jq
	{ bare_oops && panic; } >log
	assert_equal "$(added <log | sed 's/^	above: 0x[0-9a-f]*: /	/' | sort)" "$(expected | sort)"
	assert_contains "$(query --decode log)" "	above: 0x$(live clobber "$RETURN"): ${CALL:1}"
	assert_equal "$(essence <log)" "$(oops | essence)"
	assert_equal "$(sed -E 's/ 0x(f{8}9.*)/ [<\1>]/' log | essence)" "$(oops | essence)"
	assert_equal "$({ bare_oops && cat log; } | essence)" "$({ oops && oops; } | essence)"
}

@test "an offset that comes first is for the frames after it" {
	assert_equal "$({ echo "$OFFSET" && bare_oops; } | added)" "$(expected)"
	for line in 'Kernel Offset: disabled' '[ 0.0] KASLR disabled due to lack of seed' '[ 0.0] Kernel command line: ro nokaslr'; do
		assert_equal "$line: $({ echo "$line" && MOVED=0 bare_oops; } | added)" "$line: $(expected)"
	done
}

@test "without its own boot's offset, a bare report gets no lines, and what it lacks is said" {
	need jq
	bare_oops >log
	says "lacks the line 'Kernel Offset:'" query --decode log
	assert_equal "$output" "$(cat log)"
	assert_equal "$(query -q --decode --json log | jq -c '[.signature, (.frames[2] | .symbol, .offset, .address)]')" \
		"[null,null,null,\"0x$(live clobber "$RETURN")\"]"

	for later in "$(panic && cat log)" "$(cat log && echo "[ 0.0] Linux version $RELEASE (a@b)" && panic)"; do
		says "lacks the line 'Kernel Offset:'" query --decode <<<"$later"
		assert_equal "$output" "$later"
	done
	says 'of another boot or build' query --decode <(cat log && panic "${OFFSET/$MOVED/$(printf %#x $((MOVED + 1)))}")
	assert_lacks "$output" '	'
}

@test "an address among named frames is left alone" {
	need jq
	oops | sed '/<TASK>/a [   12.4]  0xffffffffc0001234' >log
	says '' query --decode log
	assert_equal "$stderr" ''
	assert_equal "$(essence <log)" "$(oops | essence)"
}

@test "crash's frames get their lines, and its registers their variables, wherever KASLR put the kernel" {
	need jq
	bt >log
	for change in '' "s/clobber at/clobber+$RETURN at/" "s/clobber at/clobber+$(printf %#x "$RETURN") at/" 's/^/> /; s/#//' \
		'/#/a\    ffffc90000013c08: 0000000000000001 ffffffff94500123' '/#/a\    /build/fs/open.c: 1'; do
		assert_equal "$change: $(sed "$change" log | added)" "$change: $(expected | grep -v reading)"
	done
	assert_equal "$({ echo "     RELEASE: $RELEASE" && cat log && sed 1d log; } | query -q --decode --json |
		jq -c '[.type, .release, .variables[0].values.flags, [.frames[] | .symbol, .offset]]' | uniq -c | xargs)" \
		"2 [stack,$RELEASE,-2,[machine_kexec,null,asm_exc_page_fault,null,vfs_write,$(offset_of vfs_write '[(]%rdi[)]'),clobber,$RETURN]]"
}

@test "crash's stacks are grouped by the place of their exception" {
	need jq
	signature() { query -q --decode --json | jq -r .signature; }
	assert_equal "$(MOVED=0x200000 bt | signature)" "$(bt | signature)"
	[ "$(bt | sed 's/RIP: vfs_write+[0-9]*/RIP: tick+0/' | signature)" != "$(bt | signature)" ]
}

@test "crash's frames of another build get no lines" {
	says "another build's frame" query --decode < <(MOVED=0x13401000 bt | sed '/#[01] /d')
	assert_lacks "$output" '	'

	# The entry code is aligned, so it may fit where the rest does not.
	prints "	unchecked: ${CALL:1}" added <<-END
		#0 [ffffc90000013c00] tick at ffffffff94501000
		#1 [ffffc90000013e08] clobber at $(live clobber "$RETURN")
	END
}

@test "crash's frame of a module is found by its place in a page" {
	offset=$(($(offset_of two_xmit call "$BUILT/two.ko") + 5))
	address=$(MOVED=0xffffffffc0497000 live two_xmit $offset "$BUILT/two.ko")
	lines_there=$(query --return --addr "two_xmit+$(printf %#x $offset) [two]" | sed 1d)
	assert_contains "$lines_there" 'two_xmit at modules/module.c'
	prints "$lines_there" added <<<" #4 [ffffc90000013e08] two_xmit at $address [two]"
	prints "$lines_there" added <<<" #4 [ffffc90000013e08] two_xmit+$offset at ffffffffc0000123 [two]"
	says 'bt -s' query --decode <<<" #4 [ffffc90000013e08] two_xmit at ffffffffc0000800 [two]"
	assert_lacks "$output" '	'
}

# Each function's first instruction is an access through its first parameter.
index_arm64() {
	need clang ld.lld llvm-objdump llvm-objcopy
	cat >arm64.c <<-'END'
		struct thing { long first, second; char bytes[2]; short half; int word; };
		long load(struct thing *thing) { return thing->second; }
		void store(struct thing *thing, char byte) { thing->bytes[1] = byte; }
		long pair(struct thing *thing) { return thing->first + thing->second; }
		long widen(struct thing *thing) { return thing->word; }
		long *step(long *next) { __asm__ volatile("ldr x1, [%0], #8" : "+r"(next) : : "x1"); return next; }
		__attribute__((noinline)) long callee(void) { __asm__ volatile(""); return 0; }
		long caller(void)
		{
			callee();
			__asm__ volatile("nop");
			return 1;
		}
	END
	clang --target=aarch64-linux-gnu -fuse-ld=lld "${FIXTURE_FLAGS[@]}" -O2 -Wl,-e,load,--image-base=0xffff800080000000 -o vmlinux arm64.c
	reindex -q vmlinux
}

# arm64_registers FORMAT: they are all zero.
arm64_registers() {
	local number
	for number in {29..0}; do
		# shellcheck disable=SC2059
		printf "$1: %016x " "$number" 0
		((number % 3)) || echo
	done
}

# arm64_access FUNCTION ADDRESS
arm64_access() {
	local start size bytes
	read -r start size _ < <(nm -S vmlinux | grep " $1$")
	llvm-objcopy -O binary -j .text vmlinux text
	bytes=$(od -An -tx1 -N 4 -j $((0x$start - 0x$(address_of load vmlinux))) text | tr -d ' ')
	{
		printf 'Unable to handle kernel NULL pointer dereference at virtual address %016x\n' "$2"
		printf 'pc : %s+0x0/%#x\n' "$1" $((0x$size))
		arm64_registers 'x%-2d'
		echo "Code: d503201f d503201f (${bytes:6:2}${bytes:4:2}${bytes:2:2}${bytes:0:2})"
	} | added | tail -n 1
}

@test "arm64's accesses are told in each form of address" {
	index_arm64
	assert_equal "$(arm64_access load 8)" '	reading thing->second, and thing is NULL'
	assert_equal "$(arm64_access store 17)" '	writing thing->bytes[1], and thing is NULL'
	assert_equal "$(arm64_access pair 0)" '	reading thing->first, and thing is NULL (those bytes are also in thing->second)'
	assert_equal "$(arm64_access widen 20)" '	reading thing->word, and thing is NULL'
	assert_equal "$(arm64_access step 0)" '	reading *next, and next is NULL'
}

@test "on arm64, crash lists the instruction before each address" {
	index_arm64
	call=$(llvm-objdump --disassemble-symbols=caller vmlinux | awk '/\tbl\t/ { print $1 }')
	call=$((0x${call%:} - 0x$(address_of caller vmlinux)))
	prints "	pair at arm64.c:4
	caller at arm64.c:10
	in pair: thing=NULL
	pair at arm64.c:4
	caller at arm64.c:10" sed 's|at [^ ]*/arm64|at arm64|' <(added <<END
#10 [ffffff8001f03cd0] el1h_64_sync at ffff800094011250
     PC: $(live pair 0 vmlinux)  [pair]
     LR: $(live caller $((call + 4)) vmlinux)  [caller+$((call + 4))]
     SP: ffffff8001f03cf0  PSTATE: 60400005
$(arm64_registers '    X%d')
#11 [ffffff8001f03cf0] store at $(live pair -4 vmlinux)
#12 [ffffff8001f03d60] caller at $(live caller $call vmlinux)
END
	)
}
