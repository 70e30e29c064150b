# shellcheck shell=dash
# Prints the hits of every tracepoint that a workload fires, as probedex and as the kernel's own
# event have them. fields.py compares the two.
. ./checks.sh

ip link set lo up && ip addr add 10.0.0.1/32 dev lo && ip route add 10.0.0.2 dev lo
insmod loop.ko && truncate -s 8M /tmp/disk && mke2fs -q /tmp/disk 2>/dev/null >&2
mkdir /disk && losetup /dev/loop0 /tmp/disk && mount -t ext4 /dev/loop0 /disk
cat >work <<END
echo \$\$ | tee first >$T/set_event_pid
echo 1 >$T/tracing_on
cd /disk && mkdir d && echo text >d/f && mv d/f g && ln g h && sync && cat h >/dev/null && rm -r d g h
ping -c 1 127.0.0.1 >/dev/null
for errand in connections talk drops; do /test/errands \$errand; done
timeout 0.1 sleep 1
echo 0 >$T/tracing_on
END
echo 0 >$T/tracing_on
echo 30000 >$T/buffer_size_kb
for option in event-fork fields; do echo 1 >$T/options/$option; done
echo 1 >$T/events/enable
sh work 2>/dev/null
sed -n 's/^[^#].* [0-9]*\.[0-9]*: \([a-z0-9_A-Z]*\):.*/\1/p' $T/trace | sort -u >fired
sed 's/.*/t:*:&/' fired >points
echo >$T/trace
echo "fired $(wc -l <fired)"
px -q --trace --json --buffer 16000 --add-from points -o ours -- sh work 2>/dev/null

# A few of the kernel's records of each are enough, and the console is slow. It also has those of
# the tasks that the workload wakes.
awk -v first="$(cat first)" 'NR == FNR { fired[$0 ":"]; next } !/^#|kworker/ {
	for (i = 1; i < NF && $i !~ /^[0-9]+\.[0-9]+:$/; i++);
	pid = $(i - 3)
	sub(/.*-/, "", pid)
	if (pid + 0 >= first && $(i + 1) in fired && seen[$(i + 1)]++ < 20) print
}' fired $T/trace >theirs
sed 's/"time_ns".*"event"/"event"/; s/,"symbol".*"values"/,"values"/; s/,"function".*"values"/,"values"/' ours | sort -u | gzip | base64
cat theirs
