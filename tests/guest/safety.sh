# shellcheck shell=dash disable=SC2016
# Changes are all or nothing, and other people's events stay as they were.
. ./checks.sh

echo 'p:theirs/keep vfs_open' >>$T/kprobe_events
before=$(events)
unchanged() {
	same "$1 leaves nothing" "$(events)" "$before"
}

fails "another build" 3 "build id" probedex -i other-index vfs_read
unchanged "another build"
fails "unknown symbol" 1 "no symbol nosuch" px -a vfs_read -a 'vfs_write x=@nosuch'
unchanged "unknown symbol"
fails "error_log" 4 "Invalid register name, at %nosuch" probedex -a vfs_read -a 'vfs_write x=%nosuch'
unchanged "a refused line"
fails "inside an instruction" 4 "try do_sys_openat2+" px -a vfs_read -a do_sys_openat2+1
unchanged "inside an instruction"
px -q -n vfs_read
unchanged "-n"

fails "a taken name" 1 "already exists" px theirs:keep=vfs_read
fails "a tracepoint's name" 1 "already exists" px sched:sched_switch=vfs_read
unchanged "a taken name"
px -q -f theirs:keep=vfs_read
has "-f" "$(events)" 'p:theirs/keep_1 vfs_read'
fails "a glob stays in its group" 1 "no event matches" px -d 'keep*'
px -q -d theirs:keep_1
unchanged "deleting by group"

# A signal that arrives among thousands of writes.
probedex -i index -q --max-probes=9999 -a vfs_read -a spin_lock &
while [ "$(events | wc -l)" -lt 3 ] && kill -0 $!; do :; done
kill -TERM $!
wait $! 2>/dev/null
same "a signal ends it" "$?" 143
unchanged "a signal"

px -q 'race=vfs_read' 2>/dev/null &
first=$!
px -q 'race=vfs_write' 2>/dev/null
second=$?
wait $first
same "of two runs at once, one wins" "$((second + $?)) $(events | grep -c probe/race)" "1 1"
px -q -d race

px -q -a type_show -a vfs_read
whole=$(events | grep type_show)
mkdir $T/instances/other
echo 1 >$T/instances/other/events/probe/type_show/enable
fails "a busy event" 4 "probe:type_show is in use" px -d '*'
same "a busy event stays whole, and the rest go" "$(events | grep probe/)" "$whole"
echo 0 >$T/instances/other/events/probe/type_show/enable

# A perf event holds it without showing in any `enable` file.
hold-event "$(cat $T/events/probe/type_show/id)" probedex -d type_show 2>/dev/null
same "an event that perf holds stays whole" "$? $(events | grep probe/ | sort)" "4 $(echo "$whole" | sort)"
px -q -d '*:*'
same "'*:*' is every group" "$(events)" ''

fails "no privilege" 4 "run as root" su nobody -c '/test/probedex -i /test/index vfs_read'
umount $T
fails "no tracefs" 4 "mount -t tracefs" px vfs_read
mount -t tracefs none $T
mount -t securityfs none /sys/kernel/security
echo confidentiality >/sys/kernel/security/lockdown
fails "lockdown" 4 "locked down" px vfs_read
