#!/usr/bin/env bats
# Commands that use the running kernel, against plain files that stand for /sys and /proc.
# shellcheck disable=SC2016,SC2154

load fixture

# The fixture's symbols, moved as KASLR would.
write_kallsyms() {
	mkdir -p proc
	nm -n "$VMLINUX" | sed 's/^ffffffff81/ffffffff9a/' >proc/kallsyms
}

have_events() {
	printf '%s\n' "$@" >"$EVENTS"
}

assert_events() {
	assert_equal "$(cat "$EVENTS")" "$(printf '%s\n' "$@")"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export PROBEDEX_SYSROOT=$PWD
	TRACING=sys/kernel/tracing EVENTS=sys/kernel/tracing/kprobe_events
	mkdir -p "$TRACING"
	touch "$EVENTS" "$TRACING/tracing_on"
	write_note sys/kernel/notes "$VMLINUX"
}

@test "add appends the lines of -D" {
	have_events 'p:other/kept tick'
	says 'Added new events:' query -a 'vfs_read count' -a both
	assert_equal "$output" ''
	assert_contains "$(tr -s ' ' <<<"$stderr")" ' probe:vfs_read (on vfs_read with count)'
	says 'Added new event:' query tick%return
	run -0 query -q -P 'p:g/n clobber'
	assert_equal "$output" ''
	assert_events 'p:other/kept tick' "$(query -D 'vfs_read count' -D both -D tick%return -D g:n=clobber)"
}

# The mock keeps each command, so an event is left if no later line deletes it.
events_left() {
	awk -F'[: ]' '$1 == "-" { delete left[$2]; next } { left[$2] } END { print length(left) }' "$EVENTS"
}

@test "an add that runs out of memory leaves all its events or none" {
	local number=0 taken_back=0
	[ -x "$BUILD/tests/library/starve" ] || missing "make ${BUILD#"$TOP"/}/tests/library/starve"
	until [[ ${said-} == *'Added new events'* ]]; do
		[ $((++number)) -lt 500 ] || assert_equal "$said" 'an add that succeeds'
		: >"$EVENTS"
		if said=$(FAIL_AT=$number ASAN_OPTIONS=detect_leaks=0 "$BUILD/tests/library/starve" -i "$INDEX" -a tick -a clobber 2>&1); then
			assert_equal "$(events_left)" 2
		elif [ -s "$EVENTS" ]; then
			assert_equal "$said" 'probedex: there is not enough memory'
			assert_equal "$(events_left)" 0
			((++taken_back))
		fi
	done
	[ $taken_back -gt 0 ]
}

@test "nothing is written if one definition is bad, or with -n" {
	refuses 1 nosuch query -a vfs_read -a 'vfs_write x=@nosuch'
	says probe:vfs_read query -n vfs_read
	assert_events
}

@test "--add-from adds all of a file or none, and names a bad line" {
	printf '\xef\xbb\xbf# saved\r\n\r\n  tick  \r\nvfs_read count # why' >good
	printf 'clobber\n\nnosuch\n' >bad
	refuses 1 'bad:3: no function nosuch' query --add-from good --add-from bad
	refuses 1 'has no definition' query --add-from /dev/null
	refuses 1 'cannot open absent' query --add-from absent
	assert_events
	query --add-from - -a clobber <good
	assert_events "$(query -D tick -D 'vfs_read count' -D clobber)"
}

@test "--json tells what was added, is there and was deleted" {
	prints 'probe tick+0' eval "query --json tick | jq -r '.kind + \" \" + .place'"
	prints '["event","probe","tick","tick@init.c",[]]' eval "query --json -l | jq -c '[.kind, .group, .event, .point, .fields]'"
	prints '{"kind":"deleted","group":"probe","event":"tick"}' query --json -d tick
}

@test "a switch that would silence the probe is warned of, and refuses a trace" {
	mkdir -p proc/sys/kernel sys/kernel/debug/kprobes
	echo 0 >sys/kernel/debug/kprobes/enabled
	says 'kprobes are switched off' query clobber:3
	refuses 4 'kprobes are switched off' query --trace --engine tracefs clobber:3
	echo 1 >sys/kernel/debug/kprobes/enabled
	echo 0 >proc/sys/kernel/ftrace_enabled
	says 'ftrace is switched off' query tick
}

@test "a taken name is refused, or numbered with -f" {
	query tick
	refuses 1 'already exists' query tick
	query -f tick
	query -f tick
	assert_events 'p:probe/tick'{,_1,_2}' tick+0'
	mkdir -p "$TRACING/events/sched/sched_switch"
	refuses 1 'already exists' query sched:sched_switch=tick
}

@test "another build of the same release is refused, with both ids" {
	link_kernel vmlinux init.c
	write_note sys/kernel/notes vmlinux
	refuses 3 "$(build_id vmlinux)" query tick
	assert_contains "$stderr" "$(build_id "$VMLINUX")"
	rm sys/kernel/notes
	refuses 3 'is /sys mounted' query tick
	assert_events
	run -0 query -D tick
}

@test "a module is checked if it is loaded" {
	says 'could not be checked' query two_xmit
	load_module two "$BUILT/two.ko"
	says 'in two' query two_elsewhere
	assert_lacks "$stderr" warning
	load_module two "$BUILT/net-one.ko"
	refuses 3 "$(build_id "$BUILT/two.ko")" query -m two helper
	assert_contains "$stderr" "$(build_id "$BUILT/net-one.ko")"
	assert_events 'p:probe/two_xmit two:two_xmit+0' 'p:probe/two_elsewhere two:two_elsewhere+0'
}

@test "of several modules with a name, the loaded one is taken" {
	load_module two "$BUILT/two.ko"
	query helper
	assert_events 'p:probe/helper two:helper+0'
}

@test "no kprobe events, lockdown and no tracefs each have their message" {
	rm "$EVENTS"
	refuses 4 CONFIG_KPROBE_EVENTS query tick
	mkdir sys/kernel/security
	echo 'none integrity [confidentiality]' >sys/kernel/security/lockdown
	refuses 4 'locked down' query tick
	rm -r "$TRACING" sys/kernel/security
	refuses 4 'tracefs is not mounted' query tick
	refuses 4 'tracefs is not mounted' query -l
}

@test "tracefs is also found under debugfs" {
	mkdir sys/kernel/debug
	mv "$TRACING" sys/kernel/debug
	query tick
	assert_equal "$(cat sys/kernel/debug/tracing/kprobe_events)" 'p:probe/tick tick+0'
}

@test "a failed write has status 4" {
	printf '#%01100d\n' 0 >"$EVENTS"
	refuses 4 "the kernel refused 'p:probe/tick tick+0'" bash -c \
		'trap "" XFSZ; ulimit -f 1; exec probedex -i "$INDEX" tick'
}

@test "-l has perf's layout" {
	prints '' query -l
	query -q -a 'vfs_read file count' -a clobber:3 -a tick%return -a type_show@net/open.c -a two_xmit
	echo 'p:other/unknown elsewhere+4' >>"$EVENTS"
	prints "$(printf '  %-20s (on %s)\n' probe:vfs_read 'vfs_read@fs/open.c with file count' \
		probe:clobber_L3 clobber:3@fs/open.c probe:tick__return tick%return@init.c \
		probe:type_show type_show@net/open.c probe:two_xmit 'two_xmit@modules/module.c in two' \
		other:unknown elsewhere+4)" query -l
	prints '  other:unknown        (on elsewhere+4)' query -l 'other:*'
}

@test "-d without a group reaches only the group probe" {
	local events=('p:probe/a tick' 'p:probe/a clobber' 'r:probe/b tick' 'p:other/a tick')
	have_events "${events[@]}"
	run -0 query -d '*'
	assert_equal "$output" $'Removed event: probe:a\nRemoved event: probe:b'
	assert_events "${events[@]}" -:probe/a -:probe/b
	have_events "${events[@]}"
	query -d '*:*'
	assert_events "${events[@]}" -:probe/a -:probe/b -:other/a
	have_events "${events[@]}"
	probedex -d other:a
	query -n -d b
	refuses 1 'no event matches' query -d c
	assert_events "${events[@]}" -:other/a
}

@test "-d leaves a busy event whole and tells the truth" {
	have_events 'p:probe/'{a,b,c}' tick'
	mkdir -p "$TRACING/events/probe/a" "$TRACING/instances/mine/events/probe/c"
	echo 1 | tee "$TRACING/events/probe/a/enable" >"$TRACING/instances/mine/events/probe/c/enable"
	refuses 4 'probe:a is in use' query -d '*'
	assert_contains "$stderr" 'probe:c is in use'
	assert_equal "$(grep Removed <<<"$stderr")" 'Removed event: probe:b'
	assert_events 'p:probe/'{a,b,c}' tick' -:probe/b
}

@test "without an index, plain functions come from kallsyms" {
	write_kallsyms
	says inlined probedex 'vfs_read a=%di'
	refuses 1 'no symbol nosuch' probedex nosuch
	probedex type_show
	refuses 3 index probedex vfs_write:2
	refuses 3 index probedex 'vfs_write flags'
	assert_events 'p:probe/vfs_read vfs_read+0 a=%di' "$(query -D type_show)"
}

@test "--addr --live undoes KASLR, with and without an index" {
	local address
	write_kallsyms
	address=$(printf %x $((0x$(address_of clobber) + 0x19000004)))
	prints "$(query --addr clobber+4)" query --live --addr "$address"
	prints clobber+0x4 probedex --live --addr "$address"
	sed -i 's/^[0-9a-f]*/0000000000000000/' proc/kallsyms
	refuses 4 'hides its addresses' query --live --addr "$address"
}

@test "--addr --live finds a loaded module" {
	write_kallsyms
	load_module two "$BUILT/two.ko"
	mkdir sys/module/two/sections
	echo 0xffffffffc0001000 >sys/module/two/sections/.text
	nm -n "$BUILT/two.ko" | awk '/ (helper|two_xmit)$/ { print "ffffffffc0001" substr($0, 14) "\t[two]" }' >>proc/kallsyms
	run -0 query --live --addr "$(printf %x $((0xffffffffc0001001 + 0x$(address_of two_xmit "$BUILT/two.ko"))))"
	assert_equal "${lines[0]}" 'two_xmit+0x1 [two]'
	assert_contains "${lines[1]}" modules/module.c:
}
