# shellcheck shell=dash
# In a guest: makes the reports of tests/fixtures/crashing, and prints the kernel's log and some stacks.
. ./checks.sh

echo 1 | tee $T/options/stacktrace $T/options/sym-offset >/dev/null
echo 'p:writes vfs_write' >$T/kprobe_events
echo 1 >$T/events/kprobes/enable
echo 0 >$T/events/kprobes/enable

sysctl -qw kernel.panic_on_oops=0
insmod workload.ko
sysctl -qw kernel.hung_task_timeout_secs=1
sh -c 'echo hang >/sys/module/workload/parameters/run' &
sleep 1
cat /proc/$!/stack >/tmp/stack
wait
sysctl -qw kernel.hung_task_timeout_secs=0 kernel.watchdog_thresh=1
echo spin >/sys/module/workload/parameters/run

# After an oops, the kernel looks for no hung task.
for what in warn read write poison kernel bug read; do
	sh -c "echo $what >/sys/module/workload/parameters/run" || true
done 2>/dev/null

# An oops has the kernel print to the console too.
dmesg -n 1
echo '== log'
dmesg | sed -n '/blocked for/,$p'
echo 'A task waits in:'
cat /tmp/stack
grep -v '^#' $T/trace | head -n 8
