#!/usr/bin/env bats
# --decode and --addr -, on logs that are written here about the fixture kernel. Offsets come from
# objdump, and lines from the fixture's source.
# shellcheck disable=SC2016,SC2154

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
	query --decode | grep -a '^	'
}

expected() {
	echo "	vfs_write at fs/open.c:$(line_of 'return file->count' fs/open.c)
	in vfs_write: file=NULL flags=-2 folded=1
	reading file->count, and file is NULL (those bytes are also in file->flags)
	? ${CALL:1}
$CALL"
}

@test "an oops gets its lines, variables and access, and nothing else changes" {
	oops >log
	prints "$(expected)" added <log
	assert_equal "$(query --decode <log | grep -v '^	')" "$(cat log)"
}

@test "logs are taken as people paste them" {
	oops >log
	for change in 's/^[^]]*] //' 's/^[^]]*]/Dec 26 10:00:00 host kernel:/' 's/^[^]]*]/[Sat Dec 26 10:00:00 2026]/' \
		's/^/<4>/; s/]/][  T123]/' 's/^/> > /' 's/$/\r/' 's/^/\x1b[32m/; s/] /] \x1b[0;1m/; s/$/\x1b[0m/' '1s/^/\xef\xbb\xbf/' 'G' 's/$/  /'; do
		assert_equal "$change: $(sed "$change" log | added)" "$change: $(expected)"
	done
	for width in 31 40 57 72 80; do
		assert_equal "$width: $(fold -w $width log | added)" "$width: $(expected)"
		assert_equal "$width: $(fold -s -w $((width + 9)) log | sed 's/ $//; s/^/> /' | added)" "$width: $(expected)"
	done
}

@test "long lines and binary bytes pass through, in bounded memory" {
	{
		head -c 300M /dev/zero
		printf '\xff\x80\n'
		oops
		printf 'no newline'
	} | tee >(cksum >before) | capped probedex -i "$INDEX" --decode | tee >(tail -n 30 | grep -a '^	' >found) | grep -av '^	' | head -c -1 | cksum >after
	wait
	assert_equal "$(cat after)" "$(cat before)"
	assert_equal "$(cat found)" "$(expected)"
}

@test "each line is answered while the input is still open" {
	mkfifo in out
	query --decode <in >out &
	exec {writer}>in {reader}<out
	echo "[<0>] $(frame clobber "$RETURN")" >&"$writer"
	read -r -t 60 _ <&"$reader"
	IFS= read -r -t 60 line <&"$reader"
	exec {writer}>&-
	wait $!
	assert_equal "$line" "$CALL"
}

@test "two CPUs' registers tell nothing once they are mixed, unless the lines say whose they are" {
	need jq
	oops >one
	oops | sed 's/RSI: 00000000fffffffe/RSI: 0000000000000009/' >two
	assert_equal "$(paste -d'\n' one two | added | grep -c '^	in \|reading')" 0
	assert_equal "$(paste -d'\n' one two | added | grep -c 'at fs/open.c')" 6
	assert_equal "$(paste -d'\n' one two | query --decode --json | jq -c .signature | uniq)" null
	assert_equal "$(paste -d'\n' <(sed 's/]/][ C0]/' one) <(sed 's/]/][ C1]/' two) | added | grep -o 'flags=[-0-9]*' | xargs)" 'flags=-2 flags=9'
}

@test "a return address gives its call, and an interrupted one itself" {
	at=$(frame clobber "$RETURN")
	prints "$NEXT" added <<<"RIP: 0010:$at"
	prints "$NEXT" added <<<"pc : $at"
	prints "$CALL" added <<<"lr : $at"
	prints "$NEXT" added <<<" $at (P)"
	prints "$NEXT" added <<<" asm_sysvec_apic_timer_interrupt+0x1a/0x20
 $at"
	for line in " => $at" "        clobber+$RETURN" \
		" #0: ffff888004a1c3f0 (&lock){+.+.}-{3:3}, at: $at" "BUG: KASAN: slab-use-after-free in $at" " [<c0101234>] $at"; do
		assert_equal "$line: $(query --decode <<<"$line" | tail -n 1)" "$line: $CALL"
	done
	assert_equal "$(query --decode <<<"	ffffffff81000010 clobber+0x5 (/usr/bin/program)" | wc -l)" 1
}

@test "reports have their types, and signatures that only the crash decides" {
	need jq
	at=$(frame clobber "$RETURN")
	for heading in 'BUG: KASAN: use-after-free in x' 'WARNING: possible circular locking dependency detected' \
		'INFO: task a:1 blocked for more than 120 seconds.' 'watchdog: BUG: soft lockup - CPU#1 stuck for 22s!' \
		'kernel BUG at fs/open.c:1!' 'WARNING: fs/open.c:1 at x, CPU#0: sh/1'; do
		printf '%s\n' "$heading" 'Call Trace:' " $at"
	done >log
	assert_equal "$(query --decode --json log | jq -r .type | xargs)" 'kasan lockdep hung_task lockup bug warning'
	assert_equal "$(query --decode --json log | jq -r .signature | sort -u | wc -l)" 6
	assert_equal "$({ oops && oops | sed '/ ? /d; s/PID: 7/PID: 9/; s/13e00/77700/'; } | query --decode --json | jq -r .signature | uniq -c | wc -l)" 1
	assert_equal "$(oops | query --decode --json | jq -c '[.release, .access.expression, .variables[0].values.flags, [.frames[] | .exact, .reliable]]')" \
		"[\"$RELEASE\",\"file->count\",-2,[true,true,false,false,false,true]]"
}

@test "other lines in a report change neither its frames nor its signature" {
	need jq
	oops >log
	for change in '/<TASK>/a [   12.4] eth0: link up' '/ ? /a [   12.4] driver: DEBUG: x' '/ ? /a dead here' '/ ? /a Debian GNU/Linux 12 host ttyS0' \
		"/^.*#PF/a [   12.4] hardirqs last  enabled at (11): [<ffffffff81000000>] $(frame tick 1)" 's/ /\xc2\xa0/g'; do
		assert_equal "$change: $(sed "$change" log | query --decode --json | jq -c '[.signature, .frames]')" \
			"$change: $(query --decode --json log | jq -c '[.signature, .frames]')"
	done
}

@test "registers that may be another dump's give no variables" {
	oops >log
	for change in 's/RSP: 0018/RSP: 002b/' '/Code:/a ** 31 printk messages dropped **' '/Code:/a [   12.4] RIP: 0010:0x0'; do
		assert_equal "$change: $(sed "$change" log | added | grep -c '^	in ')" "$change: 0"
	done
}

@test "the first frame of a sample or a kprobe's event is exact, and a program's stack is left alone" {
	at=$(frame clobber "$RETURN")
	perf="ffffffff81000010 clobber+$(printf %#x "$RETURN") ([kernel.kallsyms])"
	prints "$NEXT
$NEXT" added < <(printf 'sh-1 [000] ..... 4.26: p: (%s)\n' "$at" "$at")
	assert_equal "$(printf '\t%s\n\t%s\n\nsh 1 [000] 4.25: cpu-clock: %s\n' "$perf" "$perf" "$perf" | added | grep clobber.at)" "$NEXT
$CALL
$NEXT"
	prints "$CALL" added < <(printf '@[\n    clobber+%d\n, \n    tick+1\n]: 1\n' "$RETURN")
}

@test "frames of another build get no line, and one message" {
	oops | sed 's|/0x[0-9a-f]*|/0x999|' >log
	says "another build's frame" query --decode log
	assert_equal "$output" "$(cat log)"
	assert_equal "${#stderr_lines[@]}" 1
	says 'the index of another build' query --decode <(oops 6.1.0-other)
	assert_lacks "$output" '	'
	refuses 1 'cannot read nowhere' query --decode nowhere
}

@test "without -i, each report finds its own kernel's index" {
	mkdir -m 755 fleet
	cp "$INDEX" fleet/one.db
	export PROBEDEX_PATH=$PWD/fleet
	says 'no index of 6.1.0-other is in' probedex --decode <(oops 6.1.0-other && oops)
	assert_equal "$(grep '^	' <<<"$output")" "$(expected)"
	assert_contains "$(oops | sed "1s,BUG:.*,BUG: KASAN: use-after-free in $(frame clobber "$RETURN")," | probedex --decode)" "	above: ${CALL:1}"
	says "it is taken for $RELEASE" probedex --decode <<<" $(frame clobber "$RETURN")"

	link_kernel vmlinux "${UNITS[@]}" -O1
	probedex-index -q -o fleet/two.db vmlinux
	says "several builds of $RELEASE" probedex --decode <(oops)
	assert_equal "$(oops | sed "s/Debian.*/$(build_id "$VMLINUX")/" | probedex --decode | grep '^	')" "$(expected)"
}

@test "the recipe for a fleet groups its crashes" {
	need jq
	mkdir -m 755 fleet logs
	cp "$INDEX" fleet/
	oops | tee logs/one >logs/two
	assert_equal "$(PROBEDEX_PATH=$PWD/fleet bash -c "$(recipe decoding.md fleet)" | awk '{ print $1, $3, $5 }')" '2 oops vfs_write'
}

@test "--addr reads many addresses, and takes return addresses" {
	address=$(printf %x $((0x$(address_of clobber) + RETURN)))
	at=clobber+$(printf %#x "$RETURN")
	prints "$at
$CALL
$at
$CALL" query --addr - --return < <(printf '\xef\xbb\xbf%s\r\n\r\n  %s \n' "$address" "$at")
	run -1 --separate-stderr query --addr - <<<"what
$address"
	assert_equal "$output" "$at
$NEXT"
	assert_contains "$stderr" "stdin:1: 'what' is not"
	refuses 2 '--return goes with --addr' query -D tick --return
}
