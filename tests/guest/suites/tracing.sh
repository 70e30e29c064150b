# shellcheck shell=dash disable=SC2016
# Whom --trace follows, how it ends, and what it leaves.
# needs: index

WRITE='vfs_write count'

trace() {
	px -q --trace "$@"
}

leftovers() {
	ls "$T/instances"
	events
}

# Starts a trace of the whole system or of --pid, and sets `tracer` once it records.
start() {
	: >/tmp/said
	probedex -i index --trace "$@" >/tmp/out 2>/tmp/said &
	tracer=$!
	until grep -q . /tmp/said; do sleep 0.05; done
}

# Starts a task whose children write 77 bytes again and again, and sets `noise`.
make_noise() {
	while :; do write 77; done &
	noise=$!
}

# The function and file of each frame, without the wrappers of system calls.
frames() {
	awk '/^\t/ && $1 !~ /^__/ { sub(/:.*/, "", $3); print $1, $3 ($4 == "(inlined)" ? " inlined" : "") }'
}

case_hit() {
	hit=$(trace -a "$WRITE file->f_path.dentry->d_name.name" -- dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none)
	same "its line" "$(echo "$hit" | sed 's/^[0-9]*\.[0-9]\{6\} dd\/[0-9]* /TIME TASK /; s/\.c:[0-9]* /.c:LINE /')" \
		'TIME TASK vfs_write fs/read_write.c:LINE count=1234 name="known"'
	same "nothing is left" "$(leftovers)" ''
}

case_program() {
	make_noise
	same "it and its children, and no other" \
		"$(trace -a "$WRITE" -a 'vfs_write%return $retval' -- sh -c 'echo 123 >/dev/null; (echo 1234 >/dev/null); true' | values | xargs)" \
		'count=4 retval=4 count=5 retval=5'
	same "from its start" "$(trace -a 'begin_new_exec bprm->filename' -- /bin/true | values)" 'filename="/bin/true"'
}

case_program_status() {
	ends "its status" 7 trace -a "$WRITE" -- sh -c 'exit 7'
	ends "its signal" 138 trace -a "$WRITE" -- sh -c 'kill -USR1 $$'
	fails "no such program" 127 'cannot run nosuch' px --trace -a "$WRITE" -- nosuch
	trace -a "$WRITE" --count 1 -- sh -c 'echo >/dev/null; exec sleep 1000' >/tmp/out
	same "--count ends it" "$(values </tmp/out)" count=1
}

case_whole_system() {
	make_noise
	same "--count" "$(trace -a "$WRITE" --count 2 | values | xargs)" 'count=77 count=77'
	trace -a "$WRITE" --duration 1 >/tmp/out
	same "--duration, without the tracer's own writes" "$(values </tmp/out | sort -u)" count=77
	if [ "$ENGINE" != tracefs ] && [ -f /proc/sys/debug/kprobes-optimization ]; then
		echo 0 >/proc/sys/debug/kprobes-optimization
		trace -a 'vfs_write/rw_verify_area count' --duration 1 >/tmp/out
		echo 1 >/proc/sys/debug/kprobes-optimization
		same "nor at a probe that traps" "$(values </tmp/out | sort -u)" count=77
	fi
	same "a closed pipe" "$(trace -a "$WRITE" | head -n 1 | wc -l; leftovers)" 1
}

case_end_of_name() {
	same "with tracefs" "$(trace --engine tracefs -a "$WRITE if comm ~ \"*d\"" -- dd if=/dev/zero of=/dev/null bs=99 count=1 status=none | values)" count=99
}

case_pid() {
	make_noise
	same "its new children" "$(trace -a "$WRITE" --pid "$noise" --count 1 | values)" 'count=77'
	fails "no such process" 1 'no process 99999' px --trace -a "$WRITE" --pid 99999
}

# Other tasks write before, between and after the two writes of the task that is traced.
case_pid_filters() {
	mkfifo /tmp/gate
	sh -c 'read -r _ </tmp/gate; echo 12 >/dev/null; usleep 300000; echo 123 >/dev/null' &
	writer=$!
	make_noise
	start -a "$WRITE" -a 'vfs_write%return $retval' --pid $writer
	write 5
	echo >/tmp/gate
	ends "the trace ends with the process" 0 wait "$tracer"
	same "only its hits" "$(cut -d' ' -f2,5- /tmp/out | xargs)" \
		"sh/$writer count=3 sh/$writer retval=3 sh/$writer count=4 sh/$writer retval=4"
}

case_refused_probe() {
	fails "refused" 4 'inside an instruction' px --trace -a "$WRITE" -a vfs_write+1 -- touch /tmp/ran
	same "the program is not run, and nothing is left" "$(ls /tmp; leftovers)" ''
}

case_signals() {
	for signal in INT TERM HUP USR1; do
		start -a "$WRITE" --where 'count == 4321'
		write 4321
		kill -$signal "$tracer"
		ends "SIG$signal: status" 0 wait "$tracer"
		same "SIG$signal" "$(values </tmp/out) $(tail -n 1 /tmp/said)$(leftovers)" 'count=4321 probedex: 1 hit, 0 lost, 0 missed'
	done
}

case_killed_run() {
	start -a "$WRITE" --where 'count == 4321'
	trace -a "$WRITE" -- true
	write 4321
	until grep -q . /tmp/out; do sleep 0.05; done
	kill -KILL "$tracer"
	ends "killed" 137 reap "$tracer"
	same "another run leaves a live one alone" "$(values </tmp/out) $(events | wc -l)" 'count=4321 1'
	trace -a "$WRITE" -- true
	same "and clears a killed one" "$(leftovers)" ''
}

# The handler of the first probe calls the function of the second, to fetch its string.
case_missed_probes() {
	has "they are counted" "$(px --trace -a 'vfs_write buf:ustring' -a strncpy_from_user_nofault -- sh -c 'echo >/dev/null' 2>&1)" \
		'missed (hit within another probe'
}

# The frames of a write, as the kernel's source has them.
write_stack() {
	local file=arch/x86/entry/syscall_64.c
	! linux_before 6.15 || file=arch/x86/entry/common.c
	echo 'vfs_write fs/read_write.c'
	echo 'ksys_write fs/read_write.c'
	linux_before 5.14 || echo "do_syscall_x64 $file inlined"
	echo "do_syscall_64 $file"
	echo 'entry_SYSCALL_64_after_hwframe arch/x86/entry/entry_64.S'
}

case_stack() {
	same "frames" "$(trace --stack -a vfs_write -- sh -c 'echo >/dev/null' | frames)" "$(write_stack)"
}

# Before Linux 5.16, the kernel cannot unwind past the trampoline of a return probe.
case_stack_on_return() {
	trace --stack -a vfs_write%return -- sh -c 'echo >/dev/null' >/tmp/out
	if linux_before 5.16; then
		same "the caller, and no more" "$(sed '$d' /tmp/out | frames)" "$(write_stack | head -n 2)"
		has "the end" "$(tail -n 1 /tmp/out)" 'the stack ends here'
	else
		same "frames" "$(frames </tmp/out)" "$(write_stack)"
	fi
}

# The functions and lines of the frames on standard input, up to the first that is not inlined.
lines_of_one_address() {
	awk '/^\t/ { print $1, $3; if ($4 != "(inlined)") exit }'
}

# The kernel faults in assembly that copies to dd's fresh buffer. That address is no return address.
case_stack_of_a_page_fault() {
	trace --stack -a handle_mm_fault -- dd if=index of=/dev/null bs=256k count=1 status=none >/tmp/out
	awk '/^[0-9]/ { if (last) stack = last; last = after = "" } after { last = last $0 "\n" }
		/^\tasm_exc_page_fault / { after = 1 } END { printf "%s", last ? last : stack }' /tmp/out >/tmp/interrupted
	has "the last fault in the kernel is the read's" "$(cat /tmp/interrupted)" vfs_read
	exact=$(sed -n 's/.*(\(.*+0x.*\))$/\1/p' /tmp/interrupted | head -n 1)
	before=${exact%+*}+$(printf %#x $((${exact#*+} - 1)))
	shown=$(lines_of_one_address </tmp/interrupted)
	same "the lines of that address" "$shown" "$(px -q --addr "$exact" | lines_of_one_address)"
	ends "which are not those of the byte before" 1 test "$shown" = "$(px -q --addr "$before" | lines_of_one_address)"
}

# The pauses keep the reader at the buffer's end, where a hit can be there before its stack.
case_stack_of_every_hit() {
	same "300 stacks" "$(trace --stack -a vfs_write -- sh -c 'i=0; while [ $((i += 1)) -le 300 ]; do echo >/dev/null; usleep 1000; done' | grep -c '^.ksys_write ')" 300
}

case_glob_that_starts_with_a_digit() {
	same "--where" "$(trace -a 'vfs_mkdir dentry->d_name.name' --where 'name ~ "20*"' -- sh -c 'cd /tmp; mkdir 2026 x2027' | values)" 'name="2026"'
}

# The shell has written the arguments, so their pages are present.
case_array_of_user_strings() {
	same "argv" "$(trace -a '__do_sys_execve argv:ustring[2]' -- /bin/true one | values)" 'argv=["/bin/true", "one"]'
}

# A kernel with Rust has other types of these names. The bytes are 0x61 to 0x64.
case_casts() {
	same "C's types" "$(trace -a 'vfs_write x=*(u32 *)buf c=*(char *)buf b=((bool *)buf)[1]:u' -- sh -c 'printf abcd >/dev/null' | values)" \
		"x=$((0x64636261)) c=97 b=98"
}

case_stalled_reader() {
	trace --duration 1 -a "$WRITE" -- dd if=/dev/zero of=/dev/null bs=1 2>/dev/null | {
		read -r _
		for _ in $(seq 100); do
			running=$(cat /proc/[0-9]*/stat 2>/dev/null | grep -c '(dd) [^Z]') || break
			sleep 0.2
		done
		same "--duration ends the program" "$running" 0
		[ "$ENGINE" != tracefs ] || same "and the probes" "$(cat "$T"/instances/*/events/enable)" 0
	}
}

case_ftrace_switched_off() {
	if sysctl -qw kernel.ftrace_enabled=0 2>/dev/null; then
		fails "refused" 4 ftrace_enabled px --trace -a "$WRITE" -- true
	else
		same "this kernel keeps it on" "$(trace -a "$WRITE" -- sh -c 'echo >/dev/null' | values)" count=1
	fi
}

case_without_an_index() {
	fails "BPF is refused" 1 "needs the kernel's index" probedex --trace --engine bpf -a vfs_write -- true
	same "a register" "$(probedex -q --trace -a 'vfs_write size=%dx:u64' -- dd if=/dev/zero of=/tmp/known bs=99 count=1 status=none | values)" 'size=99'
}

case_kaslr() {
	same "a symbol's address" "$(trace -a 'vfs_write ((char*)linux_banner):x' -- sh -c 'echo >/dev/null' | values)" \
		"linux_banner=0x$(address_of linux_banner)"
}

# Someone else has an event, with a hit in the top buffer.
case_other_users() {
	theirs() {
		(cd "$T" && cat trace kprobe_events events/other/enable set_event_pid trace_clock trace_options tracing_on)
	}
	echo 'p:other/kept vfs_write' >>"$T/kprobe_events"
	echo 1 >"$T/events/other/enable"
	write 1
	echo 0 >"$T/tracing_on"
	before=$(theirs)
	has "their hit" "$before" ' kept: (vfs_write+'

	trace --stack -a "$WRITE" -a vfs_write%return -- sh -c 'echo >/dev/null' >/dev/null
	start -a "$WRITE" --where 'count == 4321' --pid $$
	kill -KILL "$tracer"
	ends "a run is killed" 137 reap "$tracer"
	trace -a "$WRITE" -- true
	same "their events and buffer are as they were" "$(theirs)" "$before"
}
