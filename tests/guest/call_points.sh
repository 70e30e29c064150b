# shellcheck shell=dash
# Prints the hits of the probes that call_points.py has planned.
. ./checks.sh

ip link set lo up
cat >work <<'END'
mkdir -p /tmp/a/b && ln -s a /tmp/c && echo text >/tmp/c/file && ls -l /tmp/a | cat >/dev/null
mv /tmp/a/file /tmp/a/b && ln /tmp/a/b/file /tmp/a/twin && chmod 600 /tmp/a/twin && chown 1 /tmp/a/twin
mkfifo /tmp/a/fifo && truncate -s 1 /tmp/a/twin && cd /tmp/a && readlink /tmp/c >/dev/null && rm -r /tmp/a /tmp/c
nc -l -p 8080 -e /bin/true &
until nc 127.0.0.1 8080 </dev/null; do sleep 1; done
wait
END
px -q --trace --stack --json --add-from joined -- sh work 2>/dev/null

while read -r line; do echo "$line" >>$T/kprobe_events; done <events
echo 20000 >$T/buffer_size_kb
echo 1 >$T/options/event-fork
echo 0 >$T/tracing_on
echo 1 >$T/events/probe/enable
sh -c "echo \$\$ >$T/set_event_pid; echo 1 >$T/tracing_on; . ./work; echo 0 >$T/tracing_on" >/dev/null 2>&1
cat $T/trace
