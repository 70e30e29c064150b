# shellcheck shell=dash disable=SC2016
# In a guest: how fast --trace and `cat trace_pipe` each empty a buffer of the same hits into a pipe.
T=/sys/kernel/tracing
HITS=100000
insmod workload.ko

# Reads the last hit, and prints the rate since the time in /tmp/start.
rate() {
	head -n $HITS | tail -n 1 >/tmp/last
	grep -q "=$((HITS - 1))$" /tmp/last || echo "hits were lost"
	cat /tmp/start /proc/uptime | awk -v name="$1" -v hits=$HITS 'NR == 1 { start = $1 } END { printf "%-16s%6.0f hits a second\n", name, hits / ($1 - start) }'
}

FLOOD="echo $HITS >/sys/module/workload/parameters/run; cat /proc/uptime >/tmp/start"
for _ in 1 2 3; do
	probedex -q -i workload.db --trace -a 'flood number' -- sh -c "kill -STOP \$PPID; $FLOOD; kill -CONT \$PPID" | rate --trace
	probedex -q -i workload.db 'flood number'
	echo 8192 >$T/buffer_size_kb
	echo 1 >$T/events/probe/enable
	sh -c "$FLOOD"
	# This reads as coreutils' cat does. busybox's splices, and waits for more than there is.
	{ dd if=$T/trace_pipe bs=128k 2>/dev/null & } | rate 'trace_pipe'
	killall -q dd
	echo 0 >$T/events/probe/enable
	probedex -q -d '*'
done
