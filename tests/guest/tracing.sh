# shellcheck shell=dash disable=SC2016
# Whom --trace follows, how it ends, and what it leaves.
. ./checks.sh

WRITE='vfs_write count'

write() {
	dd if=/dev/zero of=/tmp/known bs="$1" count=1 status=none
}

leftovers() {
	ls $T/instances
	grep -v '^p:other/' $T/kprobe_events
}

# Starts a trace of the whole system or of --pid, and sets `tracer` once it records.
start() {
	: >/tmp/said
	probedex -i index --trace "$@" >/tmp/out 2>/tmp/said &
	tracer=$!
	until grep -q . /tmp/said; do sleep 0.05; done
}

# Someone else's event, with a hit in the top buffer.
echo 'p:other/kept vfs_write' >>$T/kprobe_events
echo 1 >$T/events/other/enable
write 1
echo 0 >$T/tracing_on
theirs=$(cat $T/trace $T/events/other/enable $T/set_event_pid $T/trace_clock | md5sum)

hit=$(px -q --trace -a "$WRITE file->f_path.dentry->d_name.name" -- dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none)
same "a hit" "$(echo "$hit" | sed 's/^[0-9]*\.[0-9]\{6\} dd\/[0-9]* /TIME TASK /; s/\.c:[0-9]* /.c:LINE /')" \
	'TIME TASK vfs_write fs/read_write.c:LINE count=1234 name="known"'
same "nothing is left" "$(leftovers)" ''

while :; do write 77; done &
noise=$!
same "a program and its children, and no other" \
	"$(px -q --trace -a "$WRITE" -a 'vfs_write%return $retval' -- sh -c 'echo 123 >/dev/null; (echo 1234 >/dev/null); true' | values | xargs)" \
	'count=4 retval=4 count=5 retval=5'
same "--count" "$(px -q --trace -a "$WRITE" --count 2 | values | xargs)" 'count=77 count=77'
same "--duration, without the tracer's own writes" "$(px -q --trace -a "$WRITE" --duration 1 >/tmp/out; echo $?; values </tmp/out | sort -u)" '0
count=77'
same "--pid" "$(px -q --trace -a "$WRITE" --pid $noise --count 1 | values)" 'count=77'
same "a closed pipe" "$(px -q --trace -a "$WRITE" | head -n 1 | wc -l; leftovers)" 1
kill $noise
wait $noise 2>/dev/null

same "from the program's start" "$(px -q --trace -a 'begin_new_exec bprm->filename' -- /bin/true | values)" 'filename="/bin/true"'
px -q --trace -a "$WRITE" -- sh -c 'exit 7'
same "its status" $? 7
px -q --trace -a "$WRITE" -- sh -c 'kill -USR1 $$'
same "its signal" $? 138
fails "no such program" 127 'cannot run nosuch' px --trace -a "$WRITE" -- nosuch
fails "no such process" 1 'no process 99999' px --trace -a "$WRITE" --pid 99999
fails "a probe that the kernel refuses" 4 'inside an instruction' px --trace -a "$WRITE" -a vfs_write+6 -- touch /tmp/ran
same "then the program is not run" "$(ls /tmp/ran 2>/dev/null; leftovers)" ''
px -q --trace -a "$WRITE" --count 1 -- sh -c 'echo >/dev/null; exec sleep 100' >/dev/null
same "--count ends the program" $? 0

sleep 100 &
sleeper=$!
start -a "$WRITE" --pid $sleeper
write 5
kill $sleeper
wait $tracer
same "--pid ends with the process" "$? $(cat /tmp/out)" '0 '

for signal in INT TERM HUP USR1; do
	start -a "$WRITE" --where 'count == 4321'
	write 4321
	kill -$signal $tracer
	wait $tracer
	same "SIG$signal" "$? $(values </tmp/out) $(tail -n 1 /tmp/said)$(leftovers)" '0 count=4321 probedex: 1 hit, 0 lost, 0 missed'
done

start -a "$WRITE" --where 'count == 4321'
px -q --trace -a "$WRITE" -- true
write 4321
until grep -q . /tmp/out; do sleep 0.05; done
kill -KILL $tracer
wait $tracer 2>/dev/null
same "another run leaves a live one alone" "$(values </tmp/out) $(leftovers | wc -l)" 'count=4321 2'
px -q --trace -a "$WRITE" -- true
same "and clears a killed one" "$(leftovers)" ''

# Naming a function makes the kernel call this, within the handler of another probe.
has "missed probes are counted" "$(px --trace -a 'vfs_write *pos' -a sprint_symbol -- dd if=/dev/zero of=/tmp/known count=1 status=none 2>&1)" \
	'missed (hit within another probe'
for point in vfs_write vfs_write%return; do
	same "--stack at $point" "$(px -q --trace --stack -a $point -- sh -c 'echo >/dev/null' | awk '/^\t/ { sub(/:.*/, "", $3); print $1, $3, $4 == "(inlined)" }' | grep -v '^__')" \
		'vfs_write fs/read_write.c 0
ksys_write fs/read_write.c 0
do_syscall_x64 arch/x86/entry/common.c 1
do_syscall_64 arch/x86/entry/common.c 0
entry_SYSCALL_64_after_hwframe arch/x86/entry/entry_64.S 0'
done
# The pauses keep the reader at the buffer's end, where a hit can be there before its stack.
same "every hit has its stack" "$(px -q --trace --stack -a vfs_write -- sh -c 'i=0; while [ $((i += 1)) -le 300 ]; do echo >/dev/null; usleep 1000; done' | grep -c '^.ksys_write ')" 300
same "a glob that starts with a digit" "$(px -q --trace -a 'do_mkdirat name->name' --where 'name ~ "20*"' -- mkdir 2026 /tmp/2026 | values)" 'name="2026"'
px -q --trace --duration 1 -a "$WRITE" -- dd if=/dev/zero of=/dev/null bs=1 2>/dev/null | {
	read -r _
	for _ in $(seq 100); do
		running=$(cat /proc/[0-9]*/stat 2>/dev/null | grep -c '(dd) [^Z]')
		[ "$running" != 0 ] || break
		sleep 0.2
	done
	same "--duration ends the program and the probes while the reader stalls" "$running $(cat $T/instances/*/events/enable)" '0 0'
}
sysctl -qw kernel.ftrace_enabled=0
fails "ftrace switched off" 4 ftrace_enabled px --trace -a "$WRITE" -- true
sysctl -qw kernel.ftrace_enabled=1
same "without an index" "$(probedex -q --trace -a 'vfs_write size=%dx:u64' -- dd if=/dev/zero of=/tmp/known bs=99 count=1 status=none | values)" 'size=99'
same "a symbol's address under KASLR" "$(px -q --trace -a 'vfs_write ((char*)linux_banner):x' -- sh -c 'echo >/dev/null' | values)" \
	"linux_banner=0x$(awk '$3 == "linux_banner" { print $1 }' /proc/kallsyms)"
same "others' events and buffer are as they were" "$(cat $T/trace $T/events/other/enable $T/set_event_pid $T/trace_clock | md5sum)" "$theirs"
