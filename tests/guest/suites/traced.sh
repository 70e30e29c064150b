# shellcheck shell=dash disable=SC2016
# What --trace shows, against the values in tests/fixtures/traced/module.c.
# needs: index dummy traced values

RUN='echo 0 >/sys/module/workload/parameters/run'
FLOOD='echo 5000 >/sys/module/workload/parameters/run'
INDEXES='-i index -i traced.db'

insmod traced.ko

ask() {
	# shellcheck disable=SC2086
	probedex $INDEXES -m workload "$@"
}

trace() {
	ask -q --trace "$@"
}

# The values of each hit of a definition, while the workload runs once.
shown() {
	trace -a "$@" -- sh -c "$RUN" 2>&1 | grep -v '0 lost, 0 missed, .*undecided' | without_doubts | values
}

case_module_that_the_program_loads() {
	rmmod workload
	same "values" "$(trace -a 'addresses function text' -- sh -c "insmod traced.ko; $RUN" | values)" 'function=flood text="a\"b\n"'
	[ -z "$ENGINE" ] || return 0

	# A BPF program is told where a new module's data is only once the trace has noticed the module.
	rmmod workload
	trace --engine bpf -a 'addresses function text' -- \
		sh -c "insmod traced.ko; until grep -q '\"' /tmp/out; do $RUN; sleep 0.2; done" >/tmp/out
	same "by BPF" "$(values </tmp/out | sed -n '/"/,$p' | uniq)" 'function=flood text="a\"b\n"'
	same "until then, the text's address" "$(values </tmp/out | sed '/"/,$d' | grep -vx 'function=flood text=0xffff[0-9a-f]*')" ''
}

case_arithmetic() {
	fails "a plain add points here" 1 '--trace can show it' ask 'arithmetic plus_107'
	same "a plain add can fetch none of them" "$(ask -V arithmetic | grep -c _)" 0
	shown 'arithmetic $params' | tr ' ' '\n' | sort >/tmp/computed
	same "values" "$(cut -d= -f2 /tmp/computed)" "$(sed -n 's/^[a-z]*_\(m*\)\([0-9]*\)=.*/\1\2/p' /tmp/computed | tr m -)"
	same "every kind" "$(wc -l </tmp/computed)" 15
	same "-V --trace lists them" "$(ask -V arithmetic --trace | grep -c _)" 15
	same "an open width is shown only where it does not matter" "$(shown 'narrow $params')" 'third=? quarter=-3'
}

case_addresses_and_pieces() {
	sample=$(address_of sample workload)
	same "addresses" "$(shown 'addresses symbol member member->left symbol->note')" \
		"symbol=0x$sample member=0x${sample%???????}$(printf %07x $((0x${sample#?????????} + 40))) left=0 note=\"noted\""
	same "pieces" "$(shown 'by_value pair')" 'pair={left=61, right=63}'
}

case_as_people_read_them() {
	same "scalars" "$(shown 'readable phase flag text p=packet->port packet->next->port' --count 3)" \
		"phase=BROKEN flag=true text=\"tab\\t\" p=8080 port=(fault)
phase=3 flag=false text=NULL p=(fault) port=(fault)
phase=IDLE flag=false text=\"$(printf %256s '' | tr ' ' x)\"... p=(fault) port=(fault)"
	same "an error for a string" "$(shown 'readable text' | tail -n 1)" text=-EPROBE_DEFER
	same "pointers" "$(shown 'readable packet')" "packet=0x$(address_of sample workload)
packet=NULL
packet=-ENOENT
packet=0xdead000000000100"
	same "a struct, one level deep" "$(shown 'readable *packet table' | head -n 2)" \
		'packet={port=8080, address=2130706433, urgent=true, phase=BUSY, signed_bits=-3, whole=258, low=2, label="a\"b\n", note="noted", inner={...}, next=NULL, done=use} table=[1, -2, 3]
packet=(fault) table=[1, -2, 3]'
	same "a site that lacks a value" "$(shown 'any=[ar][re][ia][td]*[ce] flag' | head -n 2)" 'flag=?
flag=true'
}

# The last hit's pointer is a list's poison: neither NULL nor an error.
case_wild_pointer() {
	same "what is behind it" "$(shown 'readable packet->port packet->note next=packet->next->port' | tail -n 1)" \
		'port=(fault) note=(fault) next=(fault)'
	same "also with --where" "$(shown 'readable packet->note phase' --where 'note ~ "no*"' | grep -v '^note=(fault)')" \
		'note="noted" phase=BROKEN'
}

case_explicit_types() {
	same "they win" \
		"$(shown 'readable phase:s flag:u packet->port:x packet->label:u8[2] packet->label[0]:char packet->next->note:string packet->note:string r=%si:s32 $comm' --count 1)" \
		"phase=-2 flag=1 port=0x901f label=[97, 34] label_1='a' note=(fault) note_1=\"noted\" r=-2 comm=\"sh\""
}

# Before Linux 5.14, the kernel counts the two as one.
case_faults_are_not_missed_hits() {
	same "the summary" "$(ask --trace -a 'readable packet->port packet->next->note:string' -- sh -c "$RUN" 2>&1 | tail -n 1 |
		if linux_before 5.14; then sed 's/, [0-9]* perhaps missed.*//'; else cat; fi)" \
		'probedex: 4 hits, 0 lost, 0 missed'
}

# `next` is NULL, so the reads behind it fault half way. Before Linux 6.5, each such
# read makes the kernel write the strings that follow it over what precedes them.
case_nested_faults() {
	same "the other values are unharmed" \
		"$(shown 'readable packet->note:string a=packet->next->next->port b=packet->next->next->whole text:string $comm packet->whole phase flag' --count 1)" \
		'note="noted" a=(fault) b=(fault) text="tab\t" comm="sh" whole=258 phase=BROKEN flag=true'
}

# Without the kernel's index, only the running kernel can tell what it can fetch,
# and whether it has a variable of the same name.
case_module_index_alone() {
	INDEXES='-i traced.db'
	fails "BPF is refused" 1 "needs the kernel's index" trace --engine bpf -a readable -- true
	same "a member" "$(shown 'readable packet->port' --count 1)" port=8080
	same "a static variable" "$(shown 'readable table' --count 1)" 'table=[1, -2, 3]'
}

case_long_strings() {
	if [ "$ENGINE" != tracefs ]; then
		has "no hit is lost" "$(ask --trace -a 'readable text:string' -- sh -c "$RUN" 2>&1)" '4 hits, 0 lost'
		return
	fi
	has "a hit that one loses is counted" "$(trace -a 'readable text:string' -- sh -c "$RUN" 2>&1)" '3 hits, 1 lost'
	has "also with --where" "$(trace -a 'readable text:string flag' --where 'flag == false' -- sh -c "$RUN" 2>&1)" '2 hits, 1 lost'
}

case_where() {
	same "by an enum's name" "$(shown 'readable phase flag' --where 'phase == BROKEN || phase == 3')" 'phase=BROKEN flag=true
phase=3 flag=false'
	same "by an error" "$(shown 'readable packet' --where 'packet == -ENOENT && comm == sh')" 'packet=-ENOENT'
	same "in host order" "$(shown 'readable packet->port flag' --where 'port == 8080 && flag == true')" 'port=8080 flag=true'
	# A text that faults may match anything, so those hits are kept out.
	same "by text" "$(shown 'readable text' --where 'text ~ "ta*"' | grep '"')" 'text="tab\t"'
	same "by text in a struct" "$(shown 'readable packet->note flag' --where 'note ~ "no*" && flag == true')" 'note="noted" flag=true'
	same "by other text" "$(shown 'readable packet->note flag' --where 'note ~ "ye*" && flag == true')" ''
	same "by an escape" "$(shown 'readable text' --where 'text == "tab\t"' | grep '"')" 'text="tab\t"'
	same "by any error" "$(shown 'readable packet' --where 'packet < 0')" 'packet=-ENOENT'
}

case_json() {
	has "a fault, and the summary" "$(trace --json -a 'readable packet->port phase text' -- sh -c "$RUN" 2>/dev/null | sed -n '2p;5p')" \
		'"values":{"port":null,"phase":3,"text":"NULL"},"faults":["port"],"truncated":[]}
{"kind":"summary","hits":4,"lost":0,"missed":0'
}

case_stack() {
	same "in a module" "$(trace --stack -a arithmetic -- sh -c "$RUN" | sed -n 's/^	\([a-z_]*\) at .* (\([a-z]*\).*/\1 \2/p' | head -n 2)" 'arithmetic inlined
computes computes'
}

# The tracer is stopped while the hits come, so a small buffer cannot hold them.
case_lost_hits() {
	said=$(trace --buffer 16 -a 'flood number' -- sh -c "kill -STOP \$PPID; $FLOOD; kill -CONT \$PPID" 2>&1 >/tmp/hits)
	lost=$(echo "$said" | sed -n 's/.* hits, \([0-9]*\) lost .*/\1/p')
	same "they are counted" "$((lost + $(wc -l </tmp/hits))) $((lost > 0))" '5000 1'
	if [ "$ENGINE" != tracefs ]; then
		same "the oldest are kept" "$(head -n 1 /tmp/hits | values)" number=0
	else
		same "the newest are kept" "$(tail -n 1 /tmp/hits | values)" number=4999
	fi
}

case_flood() {
	same "no hit is lost or out of order" "$(trace -a 'flood number' -- sh -c "$FLOOD" | cut -d= -f2 | md5sum)" "$(seq 0 4999 | md5sum)"
}

# The next module is put where this one was.
case_replaced_module() {
	same "it is not taken for the one before" \
		"$(px -q --trace -a 'register_netdevice dev->netdev_ops->ndo_start_xmit' -- sh -c 'rmmod workload; sleep 1; insmod dummy.ko numdummies=1; sleep 1' | values)" \
		'ndo_start_xmit=dummy_xmit'
}

# Every line of the values fixture, with every variable. One whose name ends in a number holds it.
case_every_line() {
	rmmod workload
	insmod values.ko
	INDEXES='-i index -i values.db'
	ask -q --sql "SELECT DISTINCT line FROM lines WHERE file = 'values.c' AND is_statement" | sed -n 's/^[0-9]*$/at&=values.c:&/p' |
		ask -q --batch - 2>/dev/null | sed -n 's,^[^ ]*/at\([0-9]*\) .*,values.c:\1 $vars,p' | uniq >/tmp/lines
	trace --add-from /tmp/lines -- sh -c "$RUN" 2>/dev/null | tr ' ' '\n' |
		sed -n 's/^[a-z_]*_\(m*[0-9][0-9]*\)=\(-*[0-9][0-9]*\)$/\1 \2/p' | tr m - >/tmp/known
	same "none is wrong" "$(awk '$1 != $2' /tmp/known)" ''
	same "many are shown" "$(($(wc -l </tmp/known) > 100))" 1
}
