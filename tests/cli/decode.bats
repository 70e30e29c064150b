#!/usr/bin/env bats
# --decode and --addr -, on logs that are written here about the fixture kernel.
# shellcheck disable=SC2016,SC2154

load logs

@test "an oops gets its lines, variables and access, and nothing else changes" {
	oops >log
	prints "$(expected)" added <log
	assert_equal "$(query --decode <log | grep -v '^	')" "$(cat log)"
}

@test "a leftover on the stack gets its line only with -v, and always in JSON" {
	need jq
	oops >log
	assert_equal "$(added -v <log | tail -n 2)" "	? ${CALL:1}
$CALL"
	assert_equal "$(query --decode --json log | jq -r '.frames[] | select(.reliable | not) | .function')" clobber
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

@test "lines may end with CR alone, or as a console or Windows ends them" {
	need jq iconv
	{ echo && oops; } >log
	query --decode --json log >objects
	tr '\n' '\r' <log >cr
	sed 's/$/\r\r/' log >doubled
	sed 's/^/\r/' log | tail -c +2 >reversed
	sed 's/$/\r/' log | iconv -t UTF-16LE >wide
	for file in cr doubled reversed wide; do
		assert_equal "$file: $(added <$file)" "$file: $(expected)"
		assert_equal "$file: $(query --decode --json $file)" "$file: $(cat objects)"
	done
	assert_equal "$(query --decode cr | grep -v '^	' | tr -d '\n')" "$(cat cr)"
}

@test "a journal's entries are read in each of journalctl's formats" {
	need jq
	oops | sed 's/^[^]]*] //' >log
	report() { query --decode --json "$1" | jq -c 'del(.input_line)'; }
	jq -Rc '{__CURSOR: "s=1;i=2", _BOOT_ID: "0123", _HOSTNAME: "web7", _TRANSPORT: "kernel", PRIORITY: "4",
		MESSAGE: ., SYSLOG_FACILITY: "0", SYSLOG_IDENTIFIER: "kernel"}' log >json
	jq . json | sed 's/^  \("[A-Z_]*"\):/\t\1 :/' >pretty
	sed 's/^/\x1e/' json >sequence
	jq -c '.MESSAGE |= explode' json >bytes
	jq -Rsc '{MESSAGE: .}' log >lines
	jq -r '(to_entries[] | "\(.key)=\(.value)"), ""' json >exported
	jq -r '"Sat 2026-12-26 10:00:00.000000 UTC [\(.__CURSOR)]", (to_entries[] | "    \(.key)=\(.value)")' json >verbose
	for file in json pretty sequence bytes lines exported verbose; do
		assert_equal "$file: $(added <$file | grep -v '^	"')" "$file: $(expected)"
		assert_equal "$file: $(report $file)" "$file: $(report log)"
		assert_equal "$(query --decode $file | grep -v '^	[a-z]')" "$(cat $file)"
	done

	# The entries of two hosts are told apart.
	sed 's/web7/web8/; s/RSI: 00000000fffffffe/RSI: 0000000000000009/' json >other
	assert_equal "$(paste -d'\n' json other | added | grep -o 'flags=[-0-9]*' | xargs)" 'flags=-2 flags=9'
}

@test "a file that is no log is refused with the next step, and none of it is printed" {
	need gzip xz jq
	oops >log
	gzip -k log
	xz -k log
	tar cf log.tar log
	cp "$VMLINUX" vmcore
	overwrite vmcore 16 '\x04'
	printf 'KDUMP   \6\0\0\0Linux' >kdump
	printf 'makedumpfile\0\0\0\0' >flattened
	seq 20000 | gzip | tail -c +11 >deflated
	refuses 1 zcat query --decode log.gz
	refuses 1 'the standard input is compressed with xz' query --decode <log.xz
	refuses 1 'extract the log' query --decode log.tar
	for file in vmcore kdump flattened; do
		refuses 1 vmcore-dmesg query --decode $file
	done
	refuses 1 'with -k' query --decode "$VMLINUX"
	refuses 1 'with -i' query --decode "$INDEX"
	refuses 1 'is not text' query --decode deflated
	assert_equal "$(query --decode --json log.gz | jq -r .code)" input

	cat log log.gz >both
	run -1 --separate-stderr query --decode both
	assert_equal "$output" "$(query --decode log)"
	assert_contains "$stderr" "what follows line $(wc -l <log) of both is compressed with gzip"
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
	assert_equal "$(paste -d'\n' one two | added | grep -c 'at fs/open.c')" 4
	assert_equal "$(paste -d'\n' one two | query --decode --json | jq -c .signature | uniq)" null
	assert_equal "$(paste -d'\n' <(sed 's/]/][ C0]/' one) <(sed 's/]/][ C1]/' two) | added | grep -o 'flags=[-0-9]*' | xargs)" 'flags=-2 flags=9'
}

@test "a return address gives its call, and an interrupted one itself" {
	at=$(frame clobber "$RETURN")
	prints "$NEXT" added <<<"RIP: 0010:$at"
	prints "$NEXT" added <<<"pc : $at"
	prints "$CALL" added <<<"lr : $at"
	prints "$NEXT" added <<<" $at (P)"
	for entry in asm_sysvec_apic_timer_interrupt asm_fred_entrypoint_kernel end_repeat_nmi el1h_64_irq; do
		prints "$NEXT" added <<<" $entry+0x1a/0x20"$'\n'" $at"
	done
	prints "$CALL" added <<<" asm_fred_entry_from_kvm+0x1a/0x20"$'\n'" $at"
	prints "$CALL" added <<<$' asm_common_interrupt+0x1a/0x20\n 0xffffffffc0001234\n'" $at"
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

@test "a hung task is known however it is blocked, and its lock's owner starts no other" {
	need jq
	for how in blocked 'blocked in I/O wait'; do
		printf '%s\n' "INFO: task a:1 $how for more than 120 seconds." 'Call Trace:' " $(frame clobber "$RETURN")" \
			'INFO: task a:1 is blocked on a mutex likely owned by task b:2.'
	done >log
	assert_equal "$(query --decode --json log | jq -r .type | xargs)" 'hung_task hung_task'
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
	perf="$(printf %x $((0x$(address_of clobber) + RETURN + 0x3200000))) clobber+$(printf %#x "$RETURN") ([kernel.kallsyms])"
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

@test "once a frame is another build's, those that fit by chance are marked, and give no variables" {
	need jq
	oops | sed '/ ? /d; s|^\(.*\] \) clobber.*|\1 tick+0x1/0x999\n&|' >log
	assert_equal "$(added <log | tail -n 1)" "	unchecked: ${CALL:1}"
	assert_equal "$(query --decode --json log | jq -c '[.variables, .access, [.frames[] | select(.line) | .unchecked]]')" '[[],null,[true,true]]'
	assert_equal "$(cat log log | added | grep -c '^	in ')" 1

	# A build id settles it, and a size that was cut short shows nothing.
	assert_equal "$(sed "s/Debian.*/$(build_id "$VMLINUX")/" log | added)" "$(expected)"
	assert_equal "$(sed 's|0x1/0x999|0x5/0x1|' log | added)" "$(expected)"
}

@test "a frame without a size is marked, unless a call or its address shows that it is of this build" {
	bpftrace() { printf '@[\n' && printf '    %s\n' "$@"; }
	prints "$CALL
$CALL" added < <(bpftrace "clobber+$RETURN" "clobber+$RETURN")
	prints "$CALL
	unchecked: ${NEXT:1}" added < <(bpftrace "clobber+$RETURN" "clobber+$((RETURN + 1))")
	prints "	unchecked: ${NEXT:1}" added < <(bpftrace "clobber+$((RETURN + 1))")
	says "another build's frame" query --decode <<<"	ffffffff81001000 clobber+0x5 ([kernel.kallsyms])"
	assert_equal "${#lines[@]}" 1

	# Nothing checks the entry, so it is right only if the user has chosen the index.
	mkdir -m 755 fleet
	cp "$INDEX" fleet/
	assert_lacks "$(bpftrace tick+0 | added)" unchecked
	assert_contains "$(bpftrace tick+0 | PROBEDEX_PATH=$PWD/fleet probedex --decode)" '	unchecked: tick at'
}

@test "a module that is not indexed is named once, without a search for similar names" {
	says 'no module twoo; index the module too' query --decode < <(yes ' helper+0x1/0x10 [twoo]' | head -n 300)
	assert_equal "${#stderr_lines[@]} ${#lines[@]}" '1 300'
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

# Version 6 has AARCH64 wherever the others have ARM64.
@test "the code that uses Capstone compiles with the names of its version 6" {
	need pkg-config
	mkdir capstone
	for header in "$(pkg-config --variable=includedir capstone | sed 's|/capstone$||')"/capstone/*.h; do
		sed '/#include/!{s/ARM64/AARCH64/g; s/arm64/aarch64/g}; s/define CS_API_MAJOR .*/define CS_API_MAJOR 6/' \
			"$header" >"capstone/${header##*/}"
	done
	gcc -fsyntax-only -Werror -D_GNU_SOURCE -isystem capstone "-I$TOP" -MD -MF read "$TOP/query/oops/operand.c"
	assert_contains "$(cat read)" ' capstone/capstone.h'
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
