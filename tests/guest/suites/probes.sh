# shellcheck shell=dash disable=SC2016
# Function, line, inline and return probes on the kernel's own code. The workload is
# one write of 1234 bytes to /tmp/known, through descriptor 1.
# needs: index

NAME='file->f_path.dentry->d_name.name:string'

workload() {
	record dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none
}

case_function() {
	same "add" "$(px "vfs_write count name=$NAME" 2>&1)" "Added new event:
  probe:vfs_write      (on vfs_write with count name=$NAME)"
	same "add writes the lines of -D" "$(events)" "$(px -D "vfs_write count name=$NAME" | sed 's/+0 / /')"
	workload
	same "values" "$(hits vfs_write)" 'count=0x4d2 name="known"'
	has "list" "$(px -l)" '  probe:vfs_write      (on vfs_write@fs/read_write.c with count name)'
}

case_return() {
	px -q 'vfs_write%return $retval'
	workload
	same "value" "$(hits vfs_write__return)" 'arg1=1234'
	has "list" "$(px -l)" '(on vfs_write%return@fs/read_write.c with arg1)'
}

case_parameters_on_return() {
	if keeps_arguments; then
		px -q "vfs_write%return count $NAME"
		workload
		same "values" "$(hits vfs_write__return)" 'count=0x4d2 name="known"'
	else
		fails "refused" 1 "keeps no arguments" px 'vfs_write%return count'
	fi
}

case_inline() {
	px -q "inline=file_ppos name=$NAME"
	workload
	same "value" "$(hits inline | grep -c '^name="known"')" 1
}

case_lines() {
	for line in $(px -q -L ksys_write | awk 'NR > 1 && $1 > 1 { print $1 }'); do
		px -q "ksys_write:$line count" 2>/dev/null && last=$line
	done
	workload
	same "values" "$(hits 'ksys_write_L[0-9]*' | grep -v 'missing=0x1' | cut -d' ' -f1 | sort -u)" 'count=0x4d2'
	same "one hit a line" "$(grep -o 'ksys_write_L[0-9]*' /tmp/hits | uniq -d)" ''
	has "list" "$(px -l)" "(on ksys_write:$last@fs/read_write.c with count"
}

case_strings_and_globals() {
	px -q 'open=do_sys_openat2 filename:ustring jiffies_64 init_uts_ns.name.sysname:string'
	workload
	has "user string" "$(hits open)" 'filename_ustring="/tmp/known"'
	has "global" "$(hits open)" 'sysname="Linux"'
}

case_delete() {
	ends "an empty list is no error" 0 px -l
	px -q -a vfs_write -a vfs_read -a vfs_write%return
	same "one" "$(px -d vfs_write 2>&1) $(events | wc -l)" 'Removed event: probe:vfs_write 2'
	px -q -d '*'
	same "all" "$(events)" ''
}

# Functions that share a name are reached from _stext, wherever that is.
case_namesakes() {
	px type_show 2>/tmp/said >/dev/null
	skipped=$(sed -n 's/.*: \([0-9]*\) of [0-9]* sites cannot be probed.*/\1/p' /tmp/said)
	same "each is probed or warned of" "$(($(events | grep -c ' _stext+') + ${skipped:-0}))" "$(grep -c ' type_show$' /proc/kallsyms)"
	echo 1 >"$T/events/probe/enable"
	same "addresses" "$(unshare -m sh -c 'mount -t debugfs none /tmp && grep -c " type_show+0x[04] " /tmp/kprobes/list')" "$(events | wc -l)"
}

case_live_addresses() {
	address=$(address_of vfs_write)
	same "KASLR is on" "$(px --addr "$address" 2>&1 | grep -c '^vfs_write+0x0$')" 0
	has "code" "$(px --addr "$address" --live)" 'vfs_write+0x0
	vfs_write at fs/read_write.c:'
	has "data" "$(px --live --addr "$(address_of init_task)")" 'init_task+0x0'
}

case_without_an_index() {
	same "--addr --live" "$(probedex --addr "0x$(address_of vfs_write)" --live)" 'vfs_write+0x0'
	probedex -q 'vfs_write size=%dx:u64'
	workload
	same "a function" "$(hits vfs_write)" 'size=1234'
}
