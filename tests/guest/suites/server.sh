# shellcheck shell=dash disable=SC2016
# A server: 4 running and 128 possible CPUs, queued spinlocks, full preemption and systemd's limits.
# needs: index stress server-tasks patching

trace() {
	px -q --trace "$@"
}

# start NAME OPTION...: starts a trace of the whole system, and sets `tracer` once it records.
start() {
	local name="$1"
	shift
	: >"/tmp/$name.said"
	probedex -i index --trace "$@" >"/tmp/$name" 2>"/tmp/$name.said" &
	tracer=$!
	until grep -q Ctrl-C "/tmp/$name.said"; do
		kill -0 $tracer
		sleep 0.05
	done
}

# count WHAT FILE: the number before that word in a summary.
count() {
	sed -n "s/^probedex:.* \([0-9][0-9]*\) $1.*/\1/p" "$2"
}

has_tracepoint() {
	[ -d "$T/events/$1" ]
}

# It needs only probedex and the index.
case_known_values() {
	same "the profile" "$(cat /sys/devices/system/cpu/possible /sys/devices/system/cpu/online /proc/sys/kernel/pid_max | xargs)" \
		'0-127 0-3 4194304'
	px -q -a 'vfs_write count' -a 'vfs_write%return $retval'
	record dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none
	same "added probes" "$(hits vfs_write) $(hits vfs_write__return)" 'count=0x4d2 arg1=1234'
	echo 4000000 >/proc/sys/kernel/ns_last_pid
	said=$(trace -a 'vfs_write%return file:path count $retval high=(current->pid > 4000000)' -- \
		sh -c 'for cpu in 1 2 4 8; do taskset $cpu dd if=/dev/zero of=/tmp/known bs=$cpu count=1 status=none; done')
	same "a trace on each CPU" "$(echo "$said" | values)" \
		"$(for n in 1 2 4 8; do echo "file=\"/tmp/known\" count=$n retval=$n high=1"; done)"
}

# Each of these hangs a kernel whose programs take a lock within another's.
case_nested_locks() {
	dmesg -c >/dev/null
	! linux_before 5.11 || fails "the locks of return probes" 1 'can deadlock' px --trace -a _raw_spin_unlock_irqrestore%return -- true
	px --trace -a sched:sched_switch -a _raw_spin_unlock_irqrestore -o /dev/null -- sleep 0.1 2>/tmp/said
	same "the ring's lock" "$(($(count hits /tmp/said) > 0))" 1
	linux_before 6.15 && same "and the nested hits are missed" "$(($(count missed /tmp/said) > 0))" 1

	set -- _raw_spin_lock_irqsave _raw_spin_unlock_irqrestore
	! has_tracepoint lock || set -- lock:contention_begin lock:contention_end
	start spans --from raw_syscalls:sys_enter --to "$2" --key '$cpu' -a "$1" --by comm,pid
	first=$tracer
	start hits -a raw_syscalls:sys_enter -a "$2" --buffer 64 -o /dev/null
	stress 500 >/dev/null
	kill -INT $first $tracer
	wait
	same "the locks of two traces" "$(($(count hits /tmp/spans.said) > 0 && $(count hits /tmp/hits.said) > 0))" 1
	same "the kernel's log" "$(kernel_complaints)" ''
}

# In kB: all but what is free, on a CPU's list of free pages, or a process's or file's.
kernel_memory() {
	cat /proc/meminfo /proc/zoneinfo | awk '/^MemTotal:/ { kb += $2 }
		/^(MemFree|Active|Inactive|Unevictable):/ { kb -= $2 } $1 == "count:" { kb -= 4 * $2 } END { print kb }'
}

# estimated NAME OPTION...: the kernel takes no more than the estimate, and at least half of it.
estimated() {
	local name="$1" before taken estimate
	shift
	before=$(kernel_memory)
	start memory -v "$@"
	taken=$(($(kernel_memory) - before))
	kill -INT $tracer
	wait
	estimate=$(sed -n 's/.*takes about \([0-9.]*\) MiB.*/\1/p' /tmp/memory.said | awk '{ print int($1 * 1024) }')
	same "$name: $taken kB of $estimate" "$((taken <= estimate && 2 * taken >= estimate))" 1

	# The kernel frees it after a grace period.
	for _ in $(seq 50); do
		[ $(($(kernel_memory) - before)) -gt $((taken / 4)) ] || break
		sleep 0.1
	done
}

case_memory_estimate() {
	estimated "tables" -a 'vfs_mkdir%return $duration' -a sched:sched_process_exit --by '$comm' --max-keys 200000 --stack
	estimated "return probes" -a vfs_mkdir%return -a vfs_rmdir%return -a vfs_symlink%return -a vfs_link%return \
		-a vfs_mknod%return -a vfs_rename%return --max-active 4096 --buffer 2048
	estimated "tracefs" -a vfs_mkdir --engine tracefs
}

case_memory_budget() {
	fails "a refusal" 1 '--max-memory' px --trace -a vfs_mkdir --buffer 65536 -- touch /tmp/ran
	same "before anything is done" "$(ls /tmp; events)" ''
	same "a larger budget" "$(trace -a 'vfs_write count' --buffer 65536 --max-memory 400 -- sh -c 'echo >/dev/null' | values)" count=1

	# The link on all returns would take 8 GiB here, on a kernel that gives it a pool.
	dmesg -c >/dev/null
	linux_before 6.14 || return 0
	has "--why takes the narrow way" "$(px --why ENOENT -- cat /nonesuch 2>&1)" 'openat("/nonesuch") failed with -ENOENT'
	same "the kernel's log" "$(kernel_complaints)" ''
}

case_killed() {
	mount -t debugfs none /sys/kernel/debug
	start killed -a vfs_mkdir
	same "armed" "$(grep ' vfs_mkdir+' /sys/kernel/debug/kprobes/list | grep -vc DISABLED)" 1
	kill -KILL $tracer
	ends "killed" 137 reap $tracer
	same "nothing stays armed" "$(grep ' vfs_mkdir+' /sys/kernel/debug/kprobes/list | grep -v DISABLED)" ''
	umount /sys/kernel/debug
}

case_program_runs_as_alone() {
	set -- sh -c 'cat /proc/self/limits; grep ^Sig[BI] /proc/self/status; ls /proc/self/fd'
	same "under a trace" "$(trace -a vfs_mkdir -- "$@")" "$("$@")"
	same "and each run of --why" "$(px -q --why ENOENT --rerun -o /dev/null --from __x64_sys_mkdir -- \
		sh -c 'ulimit -n; ulimit -l; mkdir /no/such' 2>/dev/null | sort -u)" "$( (ulimit -n && ulimit -l) | sort -u)"
}

case_nothing_of_the_start() {
	same "only the signal of its end" "$(trace -a 'signal:signal_generate sig info->si_code' -- /bin/true | values)" 'sig=17 si_code=1'
	same "the first system call is execve" "$(trace -a 'raw_syscalls:sys_enter id' -a 'raw_syscalls:sys_exit ret' -- /bin/true | values | head -n 1)" id=59
	same "only its own three files are closed" "$(trace -a filp_close -- /bin/true | wc -l)" 3
}

# The lock of kprobe_events keeps the trace in its set-up.
case_signal_during_set_up() {
	mkfifo /tmp/locked
	server-tasks lock "$T/kprobe_events" >/tmp/locked &
	locker=$!
	read -r _ </tmp/locked
	rm /tmp/locked
	probedex -q -i index --trace -a vfs_mkdir -- touch /tmp/ran &
	until grep -q -- '->' /proc/locks; do sleep 0.05; done
	kill -TERM $! $locker
	ends "the status" 143 wait $!
	same "the program did not run" "$(ls /tmp)" ''
}

case_reruns() {
	# The trail of this one needs more runs than that.
	px -q --why EINVAL --rerun -- sh -c 'echo >>/tmp/runs; pivot_root /tmp /tmp' >/dev/null 2>&1 || true
	same "at most two more" "$(($(wc -l </tmp/runs) <= 3))" 1
	px -q --why ENOENT --rerun=1 --from __x64_sys_mkdir -- sh -c 'echo >>/tmp/once; mkdir /no/such' >/dev/null 2>&1 || true
	same "or the number that is given" "$(wc -l </tmp/once)" 2
	ends "an interrupt ends them" 143 px -q --why ENOENT --rerun --from __x64_sys_mkdir -o /dev/null -- \
		sh -c 'echo >>/tmp/stopped; mkdir /no/such 2>/dev/null; kill -TERM $PPID; exec sleep 100'
	same "after the run that got it" "$(wc -l </tmp/stopped)" 1
}

# Each child leaves a start at its exit, and has an end without a start as it returns from fork.
case_spans_of_dead_tasks() {
	trace --from 'raw_syscalls:sys_enter id' --to raw_syscalls:sys_exit --where 'id == 231' -- \
		sh -c 'for _ in $(seq 60); do (:); usleep 5000; done' >/tmp/out 2>/tmp/said
	same "exit_group never returns" "$(cat /tmp/out)" ''
	same "and every exit is left over" "$(($(count 'unpaired at --from' /tmp/said) > 60))" 1
}

case_new_tasks() {
	# Four busy tasks make the kernel preempt programs, where it can.
	stress 100000 >/dev/null &
	same "no child is lost" "$(trace -a vfs_mkdir -- sh -c 'for n in $(seq 10); do mkdir /tmp/$n & done; wait' | wc -l)" 10
	kill $!

	# Before Linux 5.15, io_uring makes no directories, and its workers are the kernel's threads.
	linux_before 5.15 ||
		same "io_uring's worker" "$(trace -a 'vfs_mkdir dentry->d_name.name' -- server-tasks worker /tmp/made | cut -d' ' -f2,5 | sed 's/-[0-9].* / /')" \
			'iou-wrk name="made"'
}

# Two busy tasks on one CPU preempt each other, also within a tracepoint's program if the kernel lets them.
case_preempted_tracepoints() {
	copy='taskset 1 dd if=/dev/zero of=/dev/null bs=77 count=3000 status=none'
	said=$(px --trace -a 'raw_syscalls:sys_enter id if regs->dx == 77 && id == 1' --by id -- sh -c "$copy & $copy; wait" 2>&1)
	has "no hit is missed" "$said" '6000 hits, 0 lost, 0 missed'
	said=$(trace -a 'signal:signal_generate sig group result' --stack --count 1 --where 'sig == 10' -- \
		sh -c 'trap : USR1; kill -USR1 $$' 2>/dev/null)
	has "a stack starts where the tracepoint is" "$(echo "$said" | head -n 7)" 'send_signal'

	# This one is the last of six, and older kernels lack it.
	linux_before 6.1 || same "a parameter" "$(trace -a 'kmem:kmalloc node' --count 1 -- mkdir /tmp/made | values)" node=-1
}

case_time_namespace() {
	while :; do write 77; sleep 0.1; done &
	for options in '100000 probedex --engine bpf' '-2 probedex --engine tracefs'; do
		# shellcheck disable=SC2086
		same "$options" "$(server-tasks later $options -i index -q --trace -a 'vfs_write count if count == 77' --duration 1.5 | values | uniq)" count=77
	done
}

case_several_pids() {
	sleep 100 &
	echo $! >/tmp/pids
	while :; do write 77; sleep 0.1; done &
	echo $! >>/tmp/pids
	same "one a line" "$(trace -a 'vfs_write count if count == 77' --count 1 --pid "$(cat /tmp/pids)" | values)" count=77
}

case_cpu_comes_online() {
	echo 0 >/sys/devices/system/cpu/cpu3/online
	fails "a watch" 4 'a CPU came or went' px --watch init_fs.umask -- sh -c 'echo 1 >/sys/devices/system/cpu/cpu3/online'
}

case_too_few_files() {
	fails "refused" 1 'ulimit -n' sh -c 'ulimit -n 7; exec probedex -i index --trace -a vfs_write -- true'
}

# The patch's module can go only once every task has left the patch, so this case comes last.
case_livepatch() {
	line=version_proc_show:$(px -q -L version_proc_show | awk 'NR > 1 && $1 ~ /^[0-9]+$/ { last = $1 } END { print last }')
	fails "a patch during the trace" 1 'a patch came during the trace' px --trace -a "$line" -- insmod patching.ko
	until [ "$(cat /sys/kernel/livepatch/workload/transition)" = 0 ]; do sleep 0.1; done
	fails "a line" 1 'the livepatch workload has replaced' px --trace -a "$line" -- cat /proc/version
	fails "an added event" 1 'the livepatch workload has replaced' px -a "$line"
	fails "--step" 1 'the livepatch workload has replaced' px --step version_proc_show -- cat /proc/version
	same "the entry and the return still fire" \
		"$(trace -a version_proc_show -a 'version_proc_show%return $retval' -- sh -c 'grep -q patched /proc/version' | cut -d' ' -f3,5 | xargs)" \
		'version_proc_show version_proc_show__return retval=0'
}
