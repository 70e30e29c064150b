# shellcheck shell=dash disable=SC2016
# The formats of a trace, and --print, against the values in tests/fixtures/formats/module.c.
# needs: index formats texts

insmod formats.ko

ask() {
	probedex -q -i index -i formats.db "$@"
}

# shown DEFINITION [OPTION...]: the values of each hit while the workload runs, separated by ;
shown() {
	ask -m workload --trace -a "$@" -- sh -c 'echo >/sys/module/workload/parameters/run' 2>&1 | without_doubts |
		sed '/^probedex/!s/^\([^ ]* \)\{4\}//' | tr '\n' ';'
}

# both NAME EXPECTED DEFINITION [OPTION...]
both() {
	local name="$1" expected="$2"
	shift 2
	same "$name, by tracefs" "$(shown "$@" --engine tracefs)" "$expected"
	same "$name, by BPF" "$(shown "$@" --engine bpf)" "$expected"
}

case_addresses() {
	both "of each kind" 'number=10.1.2.3 four=10.1.2.3 plain=192.168.0.1 six=::1 p=::1 mac=02:00:5e:ab:00:01;number=11.0.0.9 four=11.0.0.9 plain=0.0.0.0 six=fe80::1234 p=fe80::1234 mac=ff:ff:ff:ff:ff:ff;' \
		'addresses number:ip4 station->four:ip4 station->plain:ip4 station->six:ip6 p=&station->six.sin6_addr:ip6 station->mac:mac'
	both "a fault" 'six=(fault);six=(fault);' 'addresses six=((struct station *)0xdead000000000000)->six:ip6'
}

case_addresses_in_filters() {
	both "by an argument's name" 'number=11.0.0.9;' 'addresses number:ip4 if number == 11.0.0.9'
	same "as C has it" "$(shown 'addresses number:ip4 if station->plain == 192.168.0.1 && station->six == ::1')" 'number=10.1.2.3;'
	same "without a format" "$(shown 'addresses station->plain if plain == 192.168.0.1')" "plain=$((0x0100a8c0));"
	same "subnets" "$(shown 'addresses number six=station->six:ip6 if number == 11.0.0.0/8 && six == fe80::/10')" "number=$((0x0b000009)) six=fe80::1234;"
	same "in order" "$(shown 'addresses station->mac:mac if number < 10.200.0.0 && mac != ff:ff:ff:ff:ff:ff')" 'mac=02:00:5e:ab:00:01;'
	same "a function" "$(shown 'addresses station->callback if callback == other')" 'callback=other;'
}

case_numbers() {
	both "errors, modes and names" 'error=-EINVAL mode=0644 family=AF_UNIX light=GREEN open=O_RDWR|O_SYNC|O_CREAT;error=22 mode=0 family=999 light=BROKEN open=O_RDONLY|O_NONBLOCK|0x40000000;' \
		'numbers error:errno mode:o family:name(AF_) light:name(RED) open:flags(O_)'
	same "in the network's order" "$(shown 'addresses station->protocol:name(ETH_P_)')" 'protocol=ETH_P_IPV6;protocol=ETH_P_ARP;'
	same "by their types" "$(shown 'typed gfp:flags fmode:flags area:flags request:flags(REQ_) light:flags')" \
		'gfp=GFP_KERNEL|__GFP_ZERO fmode=FMODE_READ|FMODE_WRITE area=VM_READ|VM_EXEC|VM_MAYREAD request=REQ_OP_WRITE|REQ_SYNC light=RED|GREEN;gfp=GFP_ATOMIC fmode=0 area=VM_WRITE request=REQ_OP_READ light=0x2;'
	both "in a filter" 'error=-EINVAL open=O_RDWR|O_SYNC|O_CREAT;' \
		'numbers error:errno open:flags(O_) if error == -EINVAL && open == O_RDWR|O_SYNC|O_CREAT && family == AF_UNIX'
}

case_fields_and_headers() {
	same "a field is one value" "$(shown 'fields a=mode:flags(S_IF) b=mode:flags(S_IFREG) mapping:flags(MAP_) type:flags(SOCK_STREAM)')" \
		'a=S_IFLNK|0x100 b=S_IFLNK|S_IRUSR mapping=MAP_SHARED_VALIDATE|MAP_ANONYMOUS|MAP_LOCKED type=SOCK_RAW;a=S_IFBLK b=S_IFBLK mapping=MAP_PRIVATE type=SOCK_SEQPACKET;'
	same "one header's names" "$(shown 'fields task:flags(PF_) type:name(PF_)')" \
		'task=PF_EXITING|PF_FORKNOEXEC|PF_RANDOMIZE type=PF_AX25;task=PF_VCPU type=PF_APPLETALK;'
	fails "an open choice" 1 'for linux/vmalloc.h' ask --trace -n 'fields task:flags(VM_)'
	has "unless the type tells" "$(shown 'typed area:flags(VM_)')" 'area=VM_READ|VM_EXEC|VM_MAYREAD;'
}

case_shifts() {
	both "by more than the width" 'a=0 b=0 c=0 d=-1 e=0 f=0 g=-2147483648 h=-2;' \
		'buffer a=(1 << 0x100000001L) b=(length << 0x100000001L) c=(1 << (length + 0xfffffffcL)) d=(-length >> 0x100000001L) e=((unsigned)-length >> 32L) f=(length << -1) g=(length << 31L) h=(-length >> 2L)' --count 1
}

case_buffers() {
	lots=$(printf '%256s' '' | tr ' ' x)
	both "text" 'data="hello";data="a\x00b";data="";data=(fault);data="'"$lots"'"...;' 'buffer data:text(length)'
	both "bytes" 'data=68656c6c6f;data=610062;' 'buffer data:bytes(length)' --count 2
	same "a filter stops at the length" "$(shown 'buffer data:text(length) if length > 1 && data == "hello"')" 'data="hello";'
	same "and so does a glob" "$(shown 'buffer data:text(length) if length == 5 && data ~ "*lo"')" 'data="hello";'
}

case_buffers_with_a_nul() {
	same "all bytes count" "$(shown 'buffer t=data:text(length) if length == 3 && (t == "a" || t ~ "*a" || t ~ "a[!\x00]*")')" ''
	same "and can be matched" "$(shown 'buffer t=data:text(length) if length != 1 && t == "a\x00b" && t ~ "*b" && t ~ "a?b" && t ~ "a\0*" && t != "a\x00c"')" 't="a\x00b";'
	same "no bytes need no pointer" "$(shown 'buffer t=data:text(length) if length != 1 && t == "" && t ~ "**"')" 't="";'
}

# written ENGINE ARGUMENTS WORD...: the task and the values of each write of `texts`.
written() {
	local engine="$1" arguments="$2"
	shift 2
	ask --trace --engine "$engine" -a "vfs_write $arguments" -- ./texts "$@" 2>&1 | without_doubts |
		sed 's/^[0-9.]* \([^/]*\)[^ ]* [^ ]* [^ ]*/\1/'
}

case_texts_before_an_absent_page() {
	engines=bpf
	! grep -q symstr "$T/README" || engines="bpf tracefs"
	for engine in $engines; do
		same "by $engine" "$(written "$engine" 'buf s=buf:string t=buf:text(count) name=file->f_path.dentry->d_name.name:string' \
			edge abc 4 0123456789 11 '' 1 /tmp/some/long/path 13 /tmp 2 abc 3 abc 0)" \
			'texts buf="abc" s="abc" t="abc" name="null"
texts buf="0123456789" s="0123456789" t="0123456789" name="null"
texts buf="" s="" t="" name="null"
texts buf="/tmp/some/lon"... s="/tmp/some/lon"... t="/tmp/some/lon"... name="null"
texts buf="/t"... s="/t"... t="/t"... name="null"
texts buf="abc"... s="abc"... t="abc" name="null"
texts buf=(fault) s=(fault) t=(fault) name="null"'
	done
	same "of a user, by tracefs" "$(written tracefs 'buf@user s=buf:ustring' edge abc 4)" 'texts buf="abc" s="abc"'
	long=$(printf %0100d 7)
	same "a long one" "$(written bpf 'buf s=buf:string' edge "$long" 101 "${long}8" 100)" "texts buf=\"$long\" s=\"$long\"
texts buf=\"$long\"... s=\"$long\"..."
	same "tracefs never shows a part as the whole" "$(written tracefs buf:string edge /tmp/some/long/path 13 | sed 's|"/tmp[^"]*"|START|')" 'texts buf=START...'
	same "an empty one in a filter" "$(written bpf 'count if buf == ""' edge '' 1 a 2)" 'texts count=0'
	same "a tally keeps them apart" "$(ask --trace -a vfs_write --by buf -- ./texts edge abc 4 abcd 3 abc 4 abc 100 2>&1 | without_doubts | tr -s ' ')" 'count buf
 3 "abc"
 1 "abc"...'
}

case_tally_of_buffers() {
	same "only the bytes count" "$(ask --trace -a vfs_write --by 'buf:text(count)' --max-keys 2 --buffer 4 -- ./texts often 3000 GET 2>&1)" 'count  buf
 3000  "GET"'
}

# paths DEFINITION COMMAND
paths() {
	ask --trace -a "$1" -- sh -c "$2" 2>&1 | values | sort -u
}

case_paths() {
	mkdir -p /tmp/a/b
	mount -t tmpfs one /tmp/a/b
	mkdir -p '/tmp/a/b/c d/e' /tmp/bound
	mount --bind '/tmp/a/b/c d' /tmp/bound
	same "across mounts" "$(paths 'vfs_write file:path p=&file->f_path:path d=file->f_path.dentry:path' 'echo >"/tmp/a/b/c d/e/f"' | cut -d= -f1-3)" \
		'file="/tmp/a/b/c d/e/f" p="/tmp/a/b/c d/e/f" d'
	same "a bind mount" "$(paths 'vfs_write file:path' 'echo >/tmp/bound/e/g')" 'file="/tmp/bound/e/g"'
	umount /tmp/bound
	same "a dentry" "$(paths 'vfs_write file->f_path.dentry:path' 'echo >/tmp/a/b/h')" 'dentry="/tmp/a/b/h"'
	same "the root" "$(paths 'vfs_write current->fs->root:path' 'echo >/dev/null')" 'root="/"'
	same "a pipe" "$(paths 'vfs_write file:path' 'echo | true')" 'file="pipefs:"'
	same "a filter" "$(paths 'vfs_write file:path if file ~ "/tmp/a/*/i"' 'echo >/tmp/a/b/i; echo >/tmp/a/b/j')" 'file="/tmp/a/b/i"'
	deep=$(printf '/%s' $(seq 70))
	mkdir -p "/tmp/a/b$deep"
	same "one that is cut" "$(paths 'vfs_write file:path' "echo >/tmp/a/b$deep/k")" "file=...\"$(printf '/%s' $(seq 8 70))/k\""
	has "decides no filter" "$(ask --trace -a 'vfs_write file:path if file ~ "/tmp/*"' -- sh -c "echo >/tmp/a/b$deep/k" 2>&1)" '1 undecided'
	umount /tmp/a/b
}

case_paths_that_are_gone() {
	mkdir -p /tmp/m
	mount -t tmpfs two /tmp/m
	same "a deleted file" "$(paths 'vfs_write file:path if file == "/tmp/m/f"' 'exec >/tmp/m/f; echo; rm /tmp/m/f; echo')" 'file="/tmp/m/f"
file="/tmp/m/f"(deleted)'
	has "in JSON" "$(ask --json --trace -a 'vfs_write file:path' -- sh -c 'exec >/tmp/m/f; rm /tmp/m/f; echo')" \
		'"values":{"file":"/tmp/m/f"},"faults":[],"truncated":[],"deleted":["file"]'
	same "a detached mount" "$(paths 'vfs_write file:path current->fs->pwd:path' 'cd /tmp/m; exec >lazy; umount -l /tmp/m; echo')" 'file="tmpfs:/lazy" pwd="tmpfs:/"'
}

# Where the per-CPU section is linked at 0, such a pointer leads to no memory at all.
case_per_cpu_pointers() {
	same "--print" "$(ask -m workload --print '*own_pointer' --print '*init_net.loopback_dev->pcpu_refcnt' --print '*per_cpu_ptr(own_pointer, 0)' |
		sed 's/.* = //; s/(fault)/?/' | xargs)" '? ? 77'
	same "a trace" "$(shown 'shared a=*pointer b=*this_cpu_ptr(pointer)' --engine bpf | sed 's/(fault)/?/')" 'a=? b=77;'
	fails "a watch" 1 'cannot watch' ask -m workload --watch '*own_pointer' -- true
}

case_own_task_and_cpu() {
	same "--print says so" "$(taskset 1 probedex -q -i index -i formats.db -m workload --print 'current->comm' --print own --print 'per_cpu(own, 0)')" \
		'current->comm (of probedex) = "probedex"
own (on CPU 0) = 77
per_cpu(own, 0) = 77'
	has "in JSON" "$(taskset 1 probedex -q -i index --json --print '$pid + $cpu')" '"of_probedex":true,"cpu":0}'
	fails "a watch of a task" 1 'would be probedex itself' ask --watch 'current->fs->umask' -- true
	fails "a watch behind this CPU's data" 1 'happens to run on' ask --watch 'runqueues.curr->flags' -- true
}

case_print() {
	echo 5000 60000 7000000 >/proc/sys/net/ipv4/tcp_rmem
	same "several" "$(ask --print init_net.ipv4.sysctl_tcp_rmem --print ' 1 + 2 ' --print 'n=init_task.comm' --print 'init_fs.umask:o')" \
		'init_net.ipv4.sysctl_tcp_rmem = [5000, 60000, 7000000]
1 + 2 = 3
n = "swapper/0"
init_fs.umask:o = 022'
	same "of a module" "$(ask -m workload --print table --print 'per_cpu(own, 0)' --print 'stations[1].six:ip6' --print 'stations[0].callback' | sed 's/.* = //' | tr '\n' ';')" \
		'[1, -2, 3];77;fe80::1234;chosen;'
	same "JSON" "$(ask --json --print '*(int *)8')" '{"kind":"value","expression":"*(int *)8","type":"int","value":null,"faults":["value"],"truncated":[]}'
	fails "an unknown name" 1 'no variable jifies; did you mean' ask --print jifies
	fails "a register" 1 'needs registers' ask --print %sp
	rmmod workload
	fails "a module that is not loaded" 3 'is not loaded' ask -m workload --print table
}
