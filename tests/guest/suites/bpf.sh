# shellcheck shell=dash disable=SC2016
# What only the BPF engine shows, against the values in tests/fixtures/calls/module.c.
# needs: index calls texts

RUN=/sys/module/workload/parameters/run

insmod calls.ko

ask() {
	probedex -i index -i calls.db -m workload "$@"
}

# shown WHAT DEFINITION [OPTION...]: the values of each hit while the workload does that.
shown() {
	local what="$1"
	shift
	ask -q --trace -a "$@" -- sh -c "echo $what >$RUN" 2>&1 | without_doubts | sed '/^probedex/!s/^\([^ ]* \)\{4\}//'
}

# line_of MARK: the point of the line that has that comment.
line_of() {
	echo "source/module.c:$(grep -n "/\* $1 " calls.c | cut -d: -f1)"
}

# Starts a trace of the whole system, and sets `tracer` once it records.
start() {
	: >/tmp/said
	probedex -i index -i calls.db --trace "$@" >/tmp/out 2>/tmp/said &
	tracer=$!
	until grep -q Ctrl-C /tmp/said; do sleep 0.05; done
}

case_kernel_examples() {
	ip link set lo up
	same "a packet's header" "$(px -q --trace -a 'ip_rcv from=((struct iphdr *)(skb->head + skb->network_header))->saddr' -- \
		sh -c 'ping -c 1 -I 127.1.2.3 127.0.0.1 >/dev/null' | values | xargs)" "from=$((0x7f010203)) from=$((0x7f000001))"
	same "arithmetic and a filter" "$(px -q --trace -a 'vfs_read kb=(count / 1024) who=current->cred->uid.val if count > 8192' -- \
		su nobody -c 'for n in 8192 9216; do dd if=/dev/zero of=/dev/null bs=$n count=1 status=none; done' | values)" 'kb=9 who=65534'
	write 10
	same "a short read" "$(px -q --trace -a 'vfs_read%return asked=$entry(count) $retval if $retval < $entry(count)' -- \
		dd if=/tmp/known of=/dev/null bs=25 count=1 status=none | values)" 'asked=25 retval=10'
}

case_expressions() {
	same "container_of, an index and an enumerator" \
		"$(shown picks 'picks w=container_of(node, struct basket, list)->weight n=basket.counts[index] pear=(fruit == PEAR)')" \
		'w=12 n=11 pear=1
w=12 n=13 pear=0
w=(fault) n=10 pear=0'
	same "what depends on a fault, and what does not" \
		"$(shown picks 'picks a=(text[0] + 1) b=(text ? text[0] : -1) c=(text && *text) d=(12 / index)' | tail -n 1)" 'a=(fault) b=-1 c=0 d=?'
}

case_text() {
	same "==" "$(shown picks 'picks index if text && text == "second"')" index=3
	same "~" "$(shown picks 'picks index if text && text ~ "*[rs][s-t]?"')" index=1
	same "an array without a NUL" "$(shown picks 'picks index if basket.tag == "full" && basket.name ~ "w*b*t" && !index')" index=0
	same "a prefix is not equal" "$(shown picks 'picks index if basket.name == "wicker"')" ''
}

case_filters() {
	same "each definition has its own, and --where is for all" \
		"$(shown picks 'picks index if fruit != PLUM' -a 'picks fruit if index + 1 > 1' --where 'node != NULL' | sort | xargs)" \
		'fruit=PEAR fruit=PLUM index=1'
	has "one that faults is counted" "$(shown picks 'picks index if text[1] == 0x65 + 0')" '1 hit, 0 lost, 0 missed, 1 undecided'
	has "also in JSON" "$(ask -q --trace --json -a 'picks if 6 / index == 2' -- sh -c "echo picks >$RUN" 2>&1)" '"undecided":1'
}

# Of the three calls, one passes, one fails, and one depends on a value that only vfs_rename has.
case_a_site_that_lacks_a_value() {
	local engine said
	for engine in bpf tracefs; do
		set -- --engine "$engine" -a 'picks i=index' -a 'vmlinux:vfs_rename absent=rd i=rd->flags' --where 'absent != 0 && i == 3 || i == 1'
		said=$(probedex -i index -i calls.db -q --trace "$@" -- sh -c "echo picks >$RUN" 2>&1)
		same "$engine shows the hit that passes" "$(echo "$said" | grep -o ' i=.*')" ' i=1'
		has "$engine counts the undecided one" "$said" '1 hit, 0 lost, 0 missed, 1 undecided'
		same "$engine tallies only the first" "$(probedex -i index -i calls.db -q --trace --json --by i "$@" -- sh -c "echo picks >$RUN" 2>&1 |
			grep -o '"i":[0-9]*')" '"i":1'
	done
}

case_byte_order() {
	local port='((struct sockaddr_in *)uaddr)->sin_port' filter
	ip link set lo up
	for filter in "$port == htons(8080)" "ntohs($port) == 8080" 'ntohs(port) > 8079 && port != htons(8081)'; do
		same "$filter" "$(px -q --trace -a "tcp_v4_connect port=$port if $filter" -- \
			sh -c 'for port in 80 8080 8081; do nc 127.0.0.1 $port; done 2>/dev/null; true' | values)" port=8080
	done
}

case_per_cpu() {
	same "this CPU's, and another's" \
		"$(shown cpus 'on_cpu $cpu own mine=*this_cpu_ptr(pointer) other=per_cpu(own, 1 - $cpu) first=*per_cpu_ptr(pointer, 0) none=per_cpu(own, 9)')" \
		'cpu=0 own=100 mine=200 other=101 first=200 none=?
cpu=1 own=101 mine=201 other=100 first=200 none=?'
	same "the kernel's" "$(shown cpus 'on_cpu runqueues.cpu same=(runqueues.curr == current)' | xargs)" 'cpu=0 same=1 cpu=1 same=1'
}

case_task() {
	mount -t cgroup2 none /tmp
	mkdir /tmp/inner
	said=$(px -q --trace -a 'vfs_write $pid $tgid $uid $cgroup current->comm if count == 3' -- \
		sh -c 'echo 0 >/tmp/inner/cgroup.procs; exec su nobody -c "echo 12 >/dev/null"')
	pid=$(echo "$said" | sed 's/^[^/]*\/\([0-9]*\) .*/\1/')
	cgroup=$(stat -c %i /tmp/inner)
	rmdir /tmp/inner
	umount /tmp
	same "its facts" "$(echo "$said" | values)" "pid=$pid tgid=$pid uid=65534 cgroup=$cgroup comm=\"sh\""
}

case_recursion() {
	same "on return" "$(shown descend 'descend%return depth twice=$entry(depth * 2) $retval' | xargs)" \
		'depth=0 twice=0 retval=0 depth=1 twice=2 retval=2 depth=2 twice=4 retval=4 depth=3 twice=6 retval=6'
	fails "no fetch has it later" 1 '--trace can show it' ask -D "$(line_of AFTER) depth"
	same "in mid-function" "$(shown descend "$(line_of AFTER) depth below" | xargs)" \
		'depth=0 below=0 depth=1 below=2 depth=2 below=4 depth=3 below=6'
}

case_interrupts_and_moves() {
	same "an interrupt" "$(taskset 1 probedex -i index -i calls.db -m workload -q --trace -a 'slow%return t=$entry(ticket + $uid) $retval' -- sh -c "echo interrupt >$RUN" | values | xargs)" \
		't=1000 retval=1001 t=7 retval=8'
	same "another CPU" "$(shown cpus 'slow%return ticket from=$entry($cpu) to=$cpu $retval' | tail -n 1)" 'ticket=1 from=0 to=1 retval=2'
}

case_entry_that_was_not_seen() {
	echo 41 >$RUN &
	first=$!
	until grep -q waits /proc/$first/stack; do sleep 0.05; done
	start -m workload -a "$(line_of WOKEN) ticket" --count 2
	echo open >$RUN
	wait "$first"
	echo open >$RUN
	echo 42 >$RUN
	wait "$tracer"
	same "only the second call's is known" "$(values </tmp/out | xargs)" 'ticket=? ticket=42'
}

case_choice() {
	same "BPF by default" "$(ask --trace -n 'picks index' | grep -c BPF)" 1
	same "and tracefs if that is asked for" "$(ask --trace --engine tracefs -n 'picks index' | grep -c BPF)" 0
	fails "tracefs says what it lacks" 1 'the BPF engine can show it' ask --engine tracefs --trace 'picks basket.counts[index]' -- true
}

case_added_probes() {
	ask -q 'picks n=basket.counts[PEAR + 1] w=container_of(node, struct basket, list)->weight size=(sizeof(struct basket) / 8)'
	record sh -c "echo picks >$RUN"
	same "what folds to a fetch" "$(hits picks | head -n 1)" 'n=13 w=12 size=0x7'
	if grep -q this_cpu_read "$T/README"; then
		ask -q 'on_cpu own current->comm:string'
		record sh -c "echo cpus >$RUN"
		same "the kernel's newer forms" "$(hits on_cpu | xargs)" 'own=100 comm=sh own=101 comm=sh'
	else
		fails "the rest points to a trace" 1 '--trace can show it' ask 'on_cpu own'
	fi
}

case_pid_namespace() {
	while :; do write 77; done &
	same "a program and its children, by their ids there" \
		"$(unshare -pf probedex -i index -q --trace -a 'vfs_write count $tgid' -- sh -c 'echo >/dev/null; (echo 1 >/dev/null); true' | cut -d' ' -f2,5- | xargs)" \
		'sh/2 count=1 tgid=2 sh/3 count=2 tgid=3'
	same "a task outside has none" "$(unshare -pf probedex -i index -q --trace -a 'vfs_write count' --count 1 | cut -d' ' -f2,5-)" 'dd/0 count=77'
}

case_cgroup() {
	mkdir /tmp/groups
	mount -t cgroup2 none /tmp/groups
	mkdir -p /tmp/groups/outer/inner
	start -a 'vfs_write count if count > 1000' --cgroup /tmp/groups/outer --count 1
	write 1001
	sh -c 'echo 0 >/tmp/groups/outer/inner/cgroup.procs; exec dd if=/dev/zero of=/dev/null bs=1002 count=1 status=none'
	wait "$tracer"
	rmdir /tmp/groups/outer/inner /tmp/groups/outer
	umount /tmp/groups
	same "those within it" "$(values </tmp/out)" count=1002
	fails "another directory" 1 'is no cgroup' px --trace -a vfs_write --cgroup /tmp -- true
}

# Over 32 addresses share events. Every line of a function that runs straight through is hit once.
case_shared_events() {
	for function in vfs_write ksys_write vfs_read ksys_read rw_verify_area; do
		px -q -L $function | awk -v f=$function 'NR > 1 && $1 ~ /^[0-9]+$/ { print f ":" $1 }'
	done >/tmp/lines
	echo 'workload:picks index' >>/tmp/lines
	for engine in tracefs bpf; do
		probedex -i index -i calls.db -q --engine $engine --trace --add-from /tmp/lines -- sh -c "echo picks >$RUN; read -r _ </proc/version" 2>&1 |
			cut -d' ' -f3- >/tmp/$engine
	done
	same "they do share" "$(($(probedex -i index -i calls.db -q --engine bpf --trace -n --add-from /tmp/lines | grep '^p' | cut -d' ' -f1 | sort -u | wc -l) < 5))" 1
	same "the hits are those of tracefs" "$(cat /tmp/bpf)" "$(cat /tmp/tracefs)"
	same "in the module too" "$(grep -c index= /tmp/bpf)" 3
}

# Debian's x86-64 kernels allow no tags, so there such a pointer is a wild one.
case_tagged_pointer() {
	expected='buf="hello" s="hello" t="hello" c=104 same=1'
	[ "$(uname -m)" = aarch64 ] || expected='buf=(fault) s=(fault) t=(fault) c=(fault) same=(fault)'
	same "what it leads to" "$(px -q --trace -a 'ksys_write buf s=buf:string t=buf:text(count) c=(buf[0] + 0) same=(buf == "hello")' -- ./texts tagged hello 2>&1 | values)" "$expected"
}
