# shellcheck shell=dash disable=SC2016
# In a guest: probedex's BPF engine and bpftrace do the same jobs in turns.
# Each sample is a line "FIGURE|TOOL|NUMBER", of which bench.py takes the medians.
set -e
insmod workload.ko

# The tools run this. It calls flood(number) for each number below $1.
cat >/tmp/flood <<'END'
read -r start _ </proc/uptime
echo "$start" >/tmp/start
echo "$1" >/sys/module/workload/parameters/run
read -r end _ </proc/uptime
echo "$end" >/tmp/end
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

# per_hit FIGURE HITS END-FILE
per_hit() {
	cat /tmp/start "$3" | awk -v name="$1, us|$tool" -v hits="$2" 'NR == 1 { start = $1 } END { print name "|" ($1 - start) * 1e6 / hits }'
}

# The measures. Each takes the name of its figure.

whole_run() {
	under /bin/true
	awk -v name="$1" -v tool="$tool" '{ print name ", ms|" tool "|" $1 * 1000; print "peak memory, MiB|" tool "|" $2 / 1024 }' /tmp/usage
}

silent_hits() {
	under /bin/sh /tmp/flood 500000 >/tmp/printed
	! grep . /tmp/printed || exit
	per_hit "$1" 500000 /tmp/end
}

# Until the last line has come through a pipe. The guest has one CPU, so this counts all the work.
printed_hits() {
	local kb=8192
	under /bin/sh /tmp/flood 50000 | {
		head -n 50000 | tail -n 1 >/tmp/last
		cat /proc/uptime >/tmp/arrived
	}
	grep -q 'number=49999$' /tmp/last || { echo "$tool lost hits" && false; }
	per_hit "$1" 50000 /tmp/arrived
}

# compare MEASURE FIGURE DEFINITION BPFTRACE-SCRIPT
compare() {
	definition=$3 script=$4
	for _ in 1 2 3 4 5; do
		tool=bpftrace && "$1" "$2"
		tool=default path=/usr/bin/probedex && "$1" "$2"
		tool=static path=/test/probedex && "$1" "$2"
	done
}

# What probedex prints of a hit, but for its constant part.
LINE='printf("%llu %s/%d number=%ld\n", nsecs, comm, tid, arg0)'

compare whole_run 'start to exit' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"
compare silent_hits 'a hit that is dropped' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"
compare printed_hits 'a hit that is printed' 'flood number if number >= 0' "kprobe:flood /(int64)arg0 >= 0/ { $LINE }"
