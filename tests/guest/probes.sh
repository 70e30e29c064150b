# shellcheck shell=dash disable=SC2016
# Function, line, inline and return probes on the kernel's own code. The workload is
# one write of 1234 bytes to /tmp/known, through descriptor 1.
. ./checks.sh

workload() {
	record dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none
}

stext=$(awk '$3 == "_stext" { print $1 }' /proc/kallsyms)
same "KASLR is on" "$([ "$stext" != ffffffff81000000 ] && echo moved)" moved
same "an empty list is no error" "$(px -l; echo $?)" 0

function='vfs_write count name=file->f_path.dentry->d_name.name:string'
same "add" "$(px "$function" 2>&1)" "Added new event:
  probe:vfs_write      (on vfs_write with count name=file->f_path.dentry->d_name.name:string)"
same "add writes the lines of -D" "$(events)" "$(px -D "$function" | sed 's/+0 / /')"
px -q -a 'vfs_write%return $retval' -a 'open=do_sys_openat2 filename:ustring jiffies_64 init_uts_ns.name.sysname:string'
px -q -a 'inline=new_sync_write name=filp->f_path.dentry->d_name.name:string'
lines=$(px -q -L ksys_write | awk 'NR > 1 && $1 > 1 { print $1 }')
for line in $lines; do
	px -q "ksys_write:$line count" 2>/dev/null && last=$line
done
workload

same "function" "$(hits vfs_write)" 'count=0x4d2 name="known"'
same "return" "$(hits vfs_write__return)" 'arg1=1234'
same "inline" "$(hits inline | grep -c '^name="known"')" 1
same "lines" "$(hits 'ksys_write_L[0-9]*' | grep -v 'missing=0x1' | cut -d' ' -f1 | sort -u)" 'count=0x4d2'
same "one hit a line" "$(grep -o 'ksys_write_L[0-9]*' /tmp/hits | uniq -d)" ''
has "user string" "$(hits open)" 'filename_ustring="/tmp/known"'
has "global" "$(hits open)" 'sysname="Linux"'

listed=$(px -l)
has "list a function" "$listed" '  probe:vfs_write      (on vfs_write@fs/read_write.c with count name)'
has "list a return" "$listed" '(on vfs_write%return@fs/read_write.c with arg1)'
has "list a line" "$listed" "(on ksys_write:$last@fs/read_write.c with count"
same "delete one" "$(px -d vfs_write 2>&1)" 'Removed event: probe:vfs_write'
px -q -d '*'
same "delete all" "$(events)" ''

# Functions that share a name are reached from _stext, wherever that is.
px -q type_show
same "namesakes" "$(events | grep -c ' _stext+')" "$(grep -c ' type_show$' /proc/kallsyms)"
echo 1 >$T/events/probe/enable
same "namesakes' addresses" "$(mount -t debugfs none /sys/kernel/debug && grep -c ' type_show+0x[04] ' /sys/kernel/debug/kprobes/list)" "$(events | wc -l)"
echo 0 >$T/events/probe/enable
px -q -d '*'

address=$(awk '$3 == "vfs_write" { print $1 }' /proc/kallsyms)
has "--addr --live" "$(px --addr "$address" --live)" 'vfs_write+0x0
	vfs_write at fs/read_write.c:'
same "--addr --live from kallsyms" "$(probedex --addr "0x$address" --live)" 'vfs_write+0x0'
has "data, live" "$(px --live --addr "$(awk '$3 == "init_task" { print $1 }' /proc/kallsyms)")" 'init_task+0x0'
probedex -q 'vfs_write size=%dx:u64'
workload
same "a function from kallsyms" "$(hits vfs_write)" 'size=1234'
px -q -d '*'

# Only some kernels keep a function's arguments for its return probe.
if grep -q ' trace_kprobe_entry_handler$' /proc/kallsyms; then
	px -q 'vfs_write%return count file->f_path.dentry->d_name.name:string'
	workload
	same "parameters on return" "$(hits vfs_write__return)" 'count=0x4d2 name="known"'
else
	fails "parameters on return" 1 "keeps no arguments" px 'vfs_write%return count'
fi
