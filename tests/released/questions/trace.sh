# shellcheck shell=bash disable=SC2016
# Which traces are accepted, and the statuses of those that are not.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

# shellcheck source=arguments.bash
. "${0%/*}/arguments.bash"

list "${VALUE_DEFINITIONS[@]}" | each x86_64 --trace -n

while read -ra options; do
	ask kernel --trace -n -a 'vfs_read count' "${options[@]}"
done <<'END'
-a vfs_read%return -a mine=tick
-a vfs_read
--stack
--pid 1,2
--pid x
--duration 0.5
--duration 10s
--duration soon
--count 3
--count 0
--buffer 64
--buffer big
-- echo hello
--pid 1 -- true
--json
-d tick
--engine bpf
--engine tracefs
--engine neither
--max-active 64
--max-active 0
--cgroup nowhere
--format json
--format folded
--format perfetto --output trace.json
--format xml
-o hits.txt
--by comm
--by $site,$caller,cpu --top 3
--by $callers --max-keys 100
--by nosuch
--sum count --interval 1
--hist count --by pid
--top 3
END
ask kernel --trace -n -a 'vfs_read%return $duration if $duration > 10ms'
ask kernel --trace -n --from 'vfs_read count' --to vfs_write --by count --hist '$duration'
ask kernel --trace -n --from vfs_read --to vfs_write --key file
ask kernel --trace -n --from vfs_read
ask kernel --trace -n -a vfs_read --key file
list vfs_read{,:2-4,' if count > 1',' count'} nosuch | each kernel -n --step
ask kernel -n --why
ask kernel -n --why EWRONG -- true
ask kernel -n --why --pid 1 --rerun
ask kernel --print jiffies
list 'tracepoint:fired number text' 't:tracepoint:fi* $params' tracepoint:nosuch | each wide --trace -n

# The options of --watch need a kernel that says it has debug registers.
echo 'mkdir -p root/sys/bus/event_source/devices/breakpoint root/proc/sys/kernel'
echo 'echo 5 >root/sys/bus/event_source/devices/breakpoint/type'
echo 'echo 2 >root/proc/sys/kernel/unprivileged_bpf_disabled'
list jiffies jifies | each kernel -n --watch
list 'file->mode' count '*file' | each kernel -n --from vfs_read --watch
echo 'rm -r root'

ask kernel --trace -n -P 'p:g/n vfs_read count'
echo "echo 'vfs_read buf' | $(ask kernel --trace -n --add-from -)"
