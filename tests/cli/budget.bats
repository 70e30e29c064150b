#!/usr/bin/env bats
# The budget of kernel memory, on mock machines. The guest suite `server` checks the estimate itself.
# shellcheck disable=SC2154

load fixture

# machine POSSIBLE-CPUS ONLINE-CPUS AVAILABLE-MIB
machine() {
	boot_mock "$VMLINUX"
	mkdir -p sys/devices/system/cpu
	echo "0-$(($1 - 1))" >sys/devices/system/cpu/possible
	echo "0-$(($2 - 1))" >sys/devices/system/cpu/online
	echo "MemAvailable: $(($3 * 1024)) kB" >proc/meminfo
}

plan() {
	query -v --trace -n --engine tracefs -a tick "$@"
}

@test "the budget is 256 MiB, and at most a tenth of what is available" {
	machine 2 2 8000
	says 'its budget is 256.0 MiB' plan
	machine 2 2 500
	says 'its budget is 50.0 MiB' plan
	says 'its budget is 300.0 MiB' plan --max-memory 300
}

@test "the limit of a cgroup above probedex's counts too" {
	machine 2 2 8000
	mkdir -p proc/self sys/fs/cgroup/outer/inner
	echo 0::/outer/inner >proc/self/cgroup
	echo $((500 << 20)) >sys/fs/cgroup/outer/memory.max
	printf 'anon %d\nfile %d\n' $((100 << 20)) $((300 << 20)) >sys/fs/cgroup/outer/memory.stat
	says 'its budget is 40.0 MiB' plan
}

@test "a trace shrinks its buffers to fit, unless they were asked for" {
	machine 8 8 8000
	says '66.0 MiB for buffers' plan
	machine 8 8 400
	says '16.5 MiB for buffers' plan
	refuses 1 'lower --buffer, or raise the budget with --max-memory' plan --buffer 8192
	says '66.0 MiB for buffers' plan --buffer 8192 --max-memory 100
}

@test "what cannot shrink enough is refused" {
	machine 512 512 1000
	refuses 1 'with 512 possible CPUs, and its budget is 100.0 MiB' plan
}

@test "added return probes have the budget too" {
	machine 4096 2 8
	mkdir -p sys/kernel/tracing
	touch sys/kernel/tracing/{kprobe_events,tracing_on}
	refuses 1 '2 return probes would take' query -a tick%return -a clobber%return
	[ ! -s sys/kernel/tracing/kprobe_events ]
	says 'Added new event:' query -a tick
	says 'Added new events:' query -a tick%return -a clobber%return --max-memory 100
	refuses 2 'goes with one of --add, --trace' query -D tick --max-memory 100
}

@test "a dry run has no hits for -o" {
	refuses 2 '-o' plan -o hits
	[ ! -e hits ]
}
