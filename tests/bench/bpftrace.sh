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

cat >/tmp/floods <<'END'
read -r start _ </proc/uptime
taskset -c 0 sh -c "echo $1 >/sys/module/workload/parameters/run" &
taskset -c $(($(nproc) - 1)) sh -c "echo $1 >/sys/module/workload/parameters/run"
wait
read -r end _ </proc/uptime
echo "$start $end" >/tmp/times
END

# under PROGRAM...: runs it under $tool, which does the job that `compare` was given.
# shellcheck disable=SC2086
under() {
	if [ "$tool" = bpftrace ]; then
		set -- /usr/bin/bpftrace -q -e "$script" -c "$*"
	else
		set -- "$path" -q -i vmlinux.db -i workload.db --trace --engine bpf ${kb:+--buffer "$kb"} -a "$definition" $options -- "$@"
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

# flood_twice CALLS: half of them on each CPU, or all on the only one. They are timed together.
flood_twice() {
	under /bin/sh /tmp/floods $(($1 / 2)) >/tmp/printed 2>&1
	! grep 'probedex:\|Lost' /tmp/printed || exit
}

# The counts of a table or histogram, as either tool prints them.
counts() {
	sed -n 's/^@\[.*\]: //p; s/^ *\[[^])]*[])] *\([0-9]*\).*/\1/p; s/^ *\([0-9][0-9]*\)  *[0-9][0-9]*$/\1/p' /tmp/printed
}

# tallied FIGURE: a million calls, which must all be counted.
tallied() {
	flood_twice 1000000
	[ "$(counts | awk '{ all += $1 } END { print all }')" = 1000000 ] || { cat /tmp/printed && false; }
	awk -v name="$1, $unit|$tool" -v scale="$scale" '{ print name "|" ($2 - $1) * scale }' /tmp/times
}

# Each of the 16 keys must have its share.
tallied_by_key() {
	tallied "$1"
	[ "$(counts | uniq -c | xargs)" = '16 62500' ] || { cat /tmp/printed && false; }
}

tally_memory() {
	for calls in 1000 1000000; do
		flood_twice $calls
		awk -v name="$1 $calls, MiB|$tool" '{ print name "|" $2 / 1024 }' /tmp/usage
	done
}

# compare MEASURE FIGURE DEFINITION BPFTRACE-SCRIPT [OPTIONS]
compare() {
	definition=$3 script=$4 options=${5:-}
	for _ in $(seq "$rounds"); do
		tool=bpftrace && "$1" "$2"
		tool=default path=/usr/bin/probedex && "$1" "$2"
		tool=static path=/test/probedex && "$1" "$2"
	done
}

# What probedex prints of a hit, but for its constant part.
LINE='printf("%llu %s/%d number=%ld\n", nsecs, comm, tid, arg0)'

BY_KEY='kprobe:flood { @[arg0 & 15] = count() }'
LATENCY='kprobe:flood { @start[tid] = nsecs }
	kretprobe:flood /@start[tid]/ { @ = hist(nsecs - @start[tid]); delete(@start[tid]) }'

compare_tallies() {
	compare tallied_by_key 'a count by key' flood "$BY_KEY" '--by number&15'
	compare tallied 'a histogram' flood%return "$LATENCY" '--hist $duration'
}

if [ "$(nproc)" = 2 ]; then
	rounds=3 unit=us scale=1
	compare_tallies
	rounds=1
	compare tally_memory 'peak after' flood "$BY_KEY" '--by number&15'
	exit
fi
if [ -n "${GUEST_ICOUNT:-}" ]; then
	rounds=1 unit=instructions scale=1000
	compare_tallies
	compare counted_hits 'a dropped hit, instructions' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"

	# probedex always keeps to the program's tasks, and bpftrace only if it is told to.
	compare counted_hits 'the same, with pid == cpid' 'flood number if number < 0' "kprobe:flood /pid == cpid && (int64)arg0 < 0/ { $LINE }"
	exit
fi
rounds=5
compare whole_run 'start to exit' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"
compare silent_hits 'a hit that is dropped' 'flood number if number < 0' "kprobe:flood /(int64)arg0 < 0/ { $LINE }"
compare printed_hits 'a hit that is printed' 'flood number if number >= 0' "kprobe:flood /(int64)arg0 >= 0/ { $LINE }"
