# shellcheck shell=dash disable=SC2016
# Lines that share a kprobe, and kprobes that share an event.
# needs: index values

RUN='echo >/sys/module/workload/parameters/run'
LIST="cut -d' ' -f1 $T/kprobe_events >/tmp/probes"
MOUNT='mkdir -p /tmp/m; mount -t tmpfs known /tmp/m; umount /tmp/m'

insmod values.ko

ask() {
	px -q -i values.db -m workload "$@"
}

# Writes a definition for each line of do_new_mount at its entry's address, from the first on.
# Only the even ones show `fstype`, as `kind`.
entry_lines() {
	entry=$(px -q -D do_new_mount | cut -d' ' -f2)
	for line in $(seq 0 9); do
		[ "$(px -q -D "do_new_mount:$line" 2>/dev/null | cut -d' ' -f2)" != "$entry" ] ||
			echo "line$line=do_new_mount:$line $([ $((line % 2)) = 1 ] || echo kind=fstype)"
	done >/tmp/lines
	same "several lines are at the entry" "$(($(wc -l </tmp/lines) > 3))" 1
}

# mounting OPTION...: prints the events that are hit, and leaves the kernel's probes in /tmp/probes.
mounting() {
	px -q --trace "$@" -- sh -c "$LIST; $MOUNT" | cut -d' ' -f3
}

case_lines_at_one_address() {
	entry_lines
	sort -r /tmp/lines >/tmp/reversed
	same "in order" "$(mounting --add-from /tmp/lines)" "$(cut -d= -f1 /tmp/lines)"
	same "with one kprobe" "$(wc -l </tmp/probes)" 1
	same "however they are given" "$(mounting --add-from /tmp/reversed)" "$(cut -d= -f1 /tmp/lines)"
	same "also with tracefs" "$(mounting --engine tracefs --add-from /tmp/reversed)" "$(cut -d= -f1 /tmp/lines)"
}

# At the lines that lack `kind`, only the rest of a filter can let a hit pass.
case_lines_with_different_filters() {
	entry_lines
	either='kind == tmpfs || comm == mount'
	same "in order" "$(mounting --add-from /tmp/lines --where "$either")" "$(cut -d= -f1 /tmp/lines)"
	same "also with tracefs" "$(mounting --engine tracefs --add-from /tmp/lines --where "$either")" "$(cut -d= -f1 /tmp/lines)"
	same "each by its own filter" "$(mounting --add-from /tmp/lines --where 'kind == tmpfs' 2>/dev/null)" \
		"$(grep fstype /tmp/lines | cut -d= -f1)"
	same "also in shared events" \
		"$(seq 0 150 | sed 's/.*/other&=path_mount:&/' | usable px | cat - /tmp/lines | mounting --add-from - --where "$either" 2>/dev/null | grep ^line)" \
		"$(cut -d= -f1 /tmp/lines)"
	shares_events
}

# usable COMMAND: of the definitions on standard input, those that it does not refuse.
usable() {
	cat >/tmp/tried
	"$1" --batch /tmp/tried 2>/dev/null | sed 's|^[^/]*/\([^ ]*\) .*|^\1=|' | uniq >/tmp/names
	grep -f /tmp/names /tmp/tried
}

shares_events() {
	same "over 32 probes, in far fewer events" \
		"$(($(wc -l </tmp/probes) > 32 && $(sort -u /tmp/probes | wc -l) * 2 < $(wc -l </tmp/probes)))" 1
}

# Definitions for the lines of some of the workload's functions.
workload_lines() {
	for function in scalars many pointers branches; do
		seq 0 11 | sed "s/.*/$function&=$function:& \$params/"
	done | usable ask
	echo 'node=pointers *node node->next->name:string node->next->next->next->small words:string[2]'
}

# hits_of FILE OPTION...: each hit as one line, without its time and task. The extra definition
# gives every trace a site at which a filter on `which` applies.
hits_of() {
	ask --trace -a 'extra=branches which' --add-from "$@" -- sh -c "$LIST; $RUN" 2>&1 | sed '/ 0 lost, 0 missed, [0-9]* undecided/d' |
		awk '/^\t/ { printf " |%s", $0; next } { $1 = $2 = ""; printf "%s%s", (NR > 1 ? "\n" : ""), $0 } END { print "" }' |
		sed '/^ *extra /d; /^$/d'
}

# same_as_apart OPTION...: traces /tmp/all at once, and then in parts too small to share events.
same_as_apart() {
	hits_of /tmp/all "$@" >/tmp/together
	shares_events
	awk '{ print >("/tmp/part." int(NR / 12)) }' /tmp/all
	for part in /tmp/part.*; do
		hits_of "$part" "$@"
		[ -z "$(sort /tmp/probes | uniq -d)" ] || echo "$part shares events"
	done >/tmp/apart
	same "the same hits" "$(sort -s -k1,1 /tmp/together)" "$(sort -s -k1,1 /tmp/apart)"
}

# together EVENT: the values of its hits when all were traced at once.
together() {
	grep "^ *$1 " /tmp/together | awk '{ $1 = $2 = ""; print }' | sed 's/^ *//'
}

case_shared_events() {
	workload_lines >/tmp/all
	same_as_apart
	same "numbers" "$(together scalars0)" 'a_m7=-7 b_200=200 c_123456=123456 d_m300=-300'
	has "texts and a fault" "$(together node)" 'name="hello" small=(fault) words=["one", "two"]'
}

case_shared_events_with_a_filter() {
	workload_lines >/tmp/all
	same_as_apart --where 'which != 1'
	same "filtered" "$(together branches0 | xargs)" 'which=0 which=2'
}

case_shared_events_with_stacks() {
	workload_lines >/tmp/all
	same_as_apart --stack
	has "a caller" "$(together scalars0)" '| workload_run at '
}

case_shared_return_probes() {
	arguments=
	! keeps_arguments || arguments='a_m7 b_200'
	{
		workload_lines
		for function in many pointers frame clobbered computed pieces shadows branches use_memory; do
			echo "${function}_end=$function%return"
		done
		echo "sum=scalars%return \$retval $arguments"
		echo 'low=scalars%return $retval:u8'
	} >/tmp/all
	same_as_apart
	same "the result" "$(together sum)" "retval=123349${arguments:+ a_m7=-7 b_200=200}"
	same "each return" "$(together branches_end | wc -l)" 3
}
