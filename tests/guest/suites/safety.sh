# shellcheck shell=dash disable=SC2016
# Changes are all or nothing, and other people's events stay as they were.
# needs: index other hold-event

echo 'p:theirs/keep vfs_open' >>"$T/kprobe_events"
before=$(events)

unchanged() {
	same "$1 leaves nothing" "$(events)" "$before"
}

case_another_build() {
	fails "refused" 3 "build id" probedex -i other.db vfs_read
	unchanged "it"
}

case_refused_lines() {
	fails "unknown symbol" 1 "no symbol nosuch" px -a vfs_read -a 'vfs_write x=@nosuch'
	unchanged "unknown symbol"
	fails "error_log" 4 "Invalid register name, at %nosuch" probedex -a vfs_read -a 'vfs_write x=%nosuch'
	unchanged "a refused line"
	fails "inside an instruction" 4 "try do_sys_openat2+" px -a vfs_read -a do_sys_openat2+1
	unchanged "inside an instruction"
}

case_dry_run() {
	px -q -n vfs_read
	unchanged "-n"
}

case_taken_names() {
	fails "an event's" 1 "already exists" px theirs:keep=vfs_read
	fails "a tracepoint's" 1 "already exists" px sched:sched_switch=vfs_read
	unchanged "a taken name"
	px -q -f theirs:keep=vfs_read
	has "-f" "$(events)" 'p:theirs/keep_1 vfs_read'
	fails "a glob stays in its group" 1 "no event matches" px -d 'keep*'
	px -q -d theirs:keep_1
	unchanged "deleting by group"
	px -q vfs_read
	px -q -d '*:*'
	same "'*:*' is every group" "$(events)" ''
}

# The signal arrives among hundreds of writes.
case_signal() {
	probedex -i index -q --max-probes=9999 -a vfs_read -a spin_lock &
	while [ "$(events | wc -l)" -lt 3 ] && kill -0 $!; do :; done
	kill -TERM $!
	ends "it ends the run" 143 reap $!
	unchanged "it"
}

case_race() {
	first=0 second=0
	px -q 'race=vfs_read' 2>/dev/null &
	px -q 'race=vfs_write' 2>/dev/null || second=$?
	wait $! || first=$?
	same "of two runs at once, one wins" "$((first + second)) $(events | grep -c probe/race)" "1 1"
}

case_busy_event() {
	px -q -a type_show -a vfs_read
	whole=$(events | grep type_show)
	mkdir "$T/instances/other"
	echo 1 >"$T/instances/other/events/probe/type_show/enable"
	fails "refused" 4 "probe:type_show is in use" px -d '*'
	same "it stays whole, and the rest go" "$(events | grep probe/)" "$whole"
}

# A perf event holds it without showing in any `enable` file.
case_held_event() {
	px -q type_show
	whole=$(events | sort)
	fails "refused" 4 "probe:type_show" hold-event "$(cat "$T/events/probe/type_show/id")" probedex -d type_show
	same "it stays whole" "$(events | sort)" "$whole"
}

case_no_privilege() {
	fails "refused" 4 "run as root" su nobody -c '/test/probedex -i /test/index vfs_read'
}

case_no_tracefs() {
	fails "refused" 4 "mount -t tracefs" unshare -m sh -c "umount $T && probedex -i index vfs_read"
}

# A lockdown lasts until the next boot, so this case comes last.
case_lockdown() {
	mount -t securityfs none /sys/kernel/security
	echo confidentiality >/sys/kernel/security/lockdown
	fails "refused" 4 "locked down" px vfs_read
	fails "a trace" 4 "locked down" px --trace -a 'vfs_read current->pid' -- true
	fails "--why" 4 "locked down" px --why -- true
	linux_before 5.13 || fails "--print" 4 "locked down" px --print jiffies
}
