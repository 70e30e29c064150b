# shellcheck shell=bash disable=SC2034
# Logs of the fixture kernel, for --decode. Offsets come from objdump, and lines from the fixture's source.

load fixture

# frame SYMBOL OFFSET
frame() {
	local start next
	start=$(address_of "$1")
	next=$(nm -n "$VMLINUX" | awk -v start="$start" '($1 "") > (start "") { print $1; exit }')
	printf '%s+0x%x/0x%x' "$1" "$2" $((0x$next - 0x$start))
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	RETURN=$(($(offset_of clobber 'call.*<tick>') + 5))
	CALL="	clobber at fs/open.c:$(line_of 'tick();' fs/open.c)"
	NEXT="	clobber at fs/open.c:$(line_of 'consume(0)' fs/open.c)"
}

# oops [RELEASE]: vfs_write reads file->count, and file is NULL.
oops() {
	local load code zero=0000000000000000
	load=$(objdump --disassemble=vfs_write "$VMLINUX" | grep -m 1 '(%rdi)')
	read -ra code <<<"$(cut -f2 <<<"$load")"
	code[0]="<${code[0]}>"
	sed 's/^/[   12.345678] /' <<END
BUG: kernel NULL pointer dereference, address: $(printf %016x "$(grep -o '0x[0-9a-f]*(' <<<"$load" | tr -d '(')")
#PF: supervisor read access in kernel mode
Oops: 0000 [#1] PREEMPT SMP NOPTI
CPU: 1 UID: 0 PID: 7 Comm: a-long-name Tainted: G        W  OE      ${1:-$RELEASE} #1  Debian 6.12.1-1
RIP: 0010:$(frame vfs_write "$(offset_of vfs_write '[(]%rdi[)]')")
Code: $(printf '90 %.0s' {1..42})${code[*]} c3 90 90 90 90 90 90 90 90 90 90 90
RSP: 0018:ffffc90000013e00 EFLAGS: 00010246
RAX: $zero RBX: $zero RCX: $zero
RDX: $zero RSI: 00000000fffffffe RDI: $zero
RBP: $zero R08: $zero R09: $zero
R10: $zero R11: $zero R12: $zero
R13: $zero R14: $zero R15: $zero
Call Trace:
 <TASK>
 ? $(frame clobber "$RETURN")
 $(frame clobber "$RETURN")
 </TASK>
---[ end trace 0000000000000000 ]---
END
}

added() {
	query --decode "$@" | grep -a '^	'
}

expected() {
	echo "	vfs_write at fs/open.c:$(line_of 'return file->count' fs/open.c)
	in vfs_write: file=NULL flags=-2 folded=1
	reading file->count, and file is NULL (those bytes are also in file->flags)
$CALL"
}
