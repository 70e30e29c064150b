# shellcheck shell=dash
# Lines that another machine made from the index. The workload is that of probes.sh.
# needs: index lines
# define: vfs_write count name=file->f_path.dentry->d_name.name:string
# define: vfs_write%return $retval count
# define: inline=file_ppos name=file->f_path.dentry->d_name.name:string
# define: open=do_sys_openat2 filename:ustring init_uts_ns.name.sysname:string

case_foreign_lines() {
	cat lines >>"$T/kprobe_events"
	record dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none
	same "function" "$(hits vfs_write)" 'count=0x4d2 name="known"'
	same "return" "$(hits vfs_write__return)" 'arg1=1234 count=0x4d2'
	same "inline" "$(hits inline | grep -c '^name="known"')" 1
	same "lines" "$(hits 'ksys_write_L[0-9]*' | grep -v 'missing=0x1' | cut -d' ' -f1 | sort -u)" 'count=0x4d2'
	has "global" "$(hits open)" 'filename_ustring="/tmp/known" sysname="Linux"'
}
