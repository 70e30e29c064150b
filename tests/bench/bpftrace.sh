# shellcheck shell=dash disable=SC2016
# In a guest: probedex's BPF engine and bpftrace do the same jobs in turns.
# Each sample is a line "FIGURE|TOOL|NUMBER", of which bench.py takes the medians.
set -e
insmod workload.ko

# The tools run this. For each of its arguments, it calls flood(number) with every number
# below that, and notes when it started and ended.
cat >/tmp/flood <<'END'
for hits; do
	read -r start _ </proc/uptime
	echo "$hits" >/sys/module/workload/parameters/run
	read -r end _ </proc/uptime
	echo "$start $end"
done >/tmp/times
END

# under PROGRAM...: runs it under $tool, which does the job that `compare` was given.
under() {
	if [ "$tool" = bpftrace ]; then
		set -- /usr/bin/bpftrace -q -e "$script" -c "$*"
	else
		set -- "$path" -q -i vmlinux.db -i workload.db --trace --engine bpf ${kb:+--buffer "$kb"} -a "$definition" -- "$@"
	fi
	BPFTRACE_PERF_RB_PAGES=$((${kb:-256} / 4)) /usr/bin/time -f '%e %M' -o /tmp/usage "$@"
}

# per_hit FIGURE HITS [END]: a sample for each flood, until its own end or that time.
per_hit() {
	awk -v name="$1, us|$tool" -v hits="$2" -v end="${3:-}" '{ print name "|" ((end ? end : $2) - $1) * 1e6 / hits }' /tmp/times
}

# The measures. Each takes the name of its figure.

whole_run() {
	under /bin/true
	awk -v name="$1" -v tool="$tool" '{ print name ", ms|" tool "|" $1 * 1000; print "peak memory, MiB|" tool "|" $2 / 1024 }' /tmp/usage
}

silent_hits() {
	under /bin/sh /tmp/flood 500000 500000 500000 500000 500000 >/tmp/printed
	! grep . /tmp/printed || exit
	per_hit "$1" 500000
}

# A million hits take a millisecond of the guest's clock for each instruction.
counted_hits() {
	under /bin/sh /tmp/flood 5000000 >/tmp/printed
	! grep . /tmp/printed || exit
	awk -v name="$1|$tool" '{ print name "|" ($2 - $1) * 1000 / 5 }' /tmp/times
}

# Until the last line has come through a pipe. The guest has one CPU, so this counts all the work.
printed_hits() {
	local kb=8192
	under /bin/sh /tmp/flood 50000 | {
		head -n 50000 | tail -n 1 >/tmp/last
		cat /proc/uptime >/tmp/arrived
	}
	grep -q 'number=49999$' /tmp/last || { echo "$tool lost hits" && false; }
	per_hit "$1" 50000 "$(cut -d' ' -f1 /tmp/arrived)"
}

# compare MEASURE FIGURE DEFINITION BPFTRACE-SCRIPT
compare() {
	definition=$3 script=$4
	for _ in $(seq "$rounds"); do
		tool=bpftrace && "$1" "$2"
		tool=default path=/usr/bin/probedex && "$1" "$2"
		tool=static path=/test/probedex && "$1" "$2"
	done
}

# What probedex prints of a hit, but for its constant part.
LINE='printf("%llu %s/%d number=%ld\n", nsecs, comm, tid, arg0)'

if [ -n "${GUEST_ICOUNT:-}" ]; then
	rounds=1
	compare counted_hits 'a dropped hit, instructions' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"

	# probedex always keeps to the program's tasks, and bpftrace only if it is told to.
	compare counted_hits 'the same, with pid == cpid' 'flood number if number < 0' "kprobe:flood /pid == cpid && (int64)arg0 < 0/ { $LINE }"
	exit
fi
rounds=5
compare whole_run 'start to exit' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"
compare silent_hits 'a hit that is dropped' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"
compare printed_hits 'a hit that is printed' 'flood number if number >= 0' "kprobe:flood /(int64)arg0 >= 0/ { $LINE }"
