# shellcheck shell=dash disable=SC2016
# Lines of the kernel whose code is shared with other lines, and calls that never return.
# needs: index cloexec

# In do_vfs_ioctl, FIOCLEX and then FIONCLEX each call set_close_on_exec(), and `return 0;` on the
# next line. This sets SET and CLEAR to those two lines.
find_returns() {
	# shellcheck disable=SC2046
	set -- $(px --callers set_close_on_exec | grep -o 'fs/ioctl.c:[0-9]*' | cut -d: -f2 | sort -nu)
	SET=fs/ioctl.c:$(($1 + 1)) CLEAR=fs/ioctl.c:$(($2 + 1))
}

# traced OPTION...: each hit's line and what follows it, for two FIOCLEX and one FIONCLEX.
traced() {
	px -q --trace "$@" -- ./cloexec ssc | cut -d' ' -f4-
}

case_each_return_has_its_own_hits() {
	find_returns
	for engine in bpf tracefs; do
		same "with $engine" "$(traced --engine $engine -a "$SET" -a "$CLEAR" | xargs)" "$SET $SET $CLEAR"
	done
	same "with a value" "$(traced -a "$SET flags=filp->f_flags" -a "$CLEAR flags=filp->f_flags" | sed 's/ flags=[0-9a-fx]*$//' | xargs)" "$SET $SET $CLEAR"
}

# The line after a worker's schedule() is reached by jumps too, and each idle worker is within that call.
case_a_task_that_was_within_the_lead_in() {
	local call
	call=$(px --callees worker_thread | sed -n 's/^schedule at [^:]*:\([0-9]*\)$/\1/p')
	px -q --trace -a "kernel/workqueue.c:$((call + 1))" -a "kernel/workqueue.c:$call" --duration 2 >/tmp/out
	same "each worker wakes before it sleeps again" \
		"$(awk -v after=":$((call + 1))" '!seen[$2]++ { print (index($4, after) > 0) }' /tmp/out | uniq)" 1
}

# Which of the two lines has the shared code is the compiler's choice.
case_a_hit_that_may_be_false_says_so() {
	find_returns
	for line in "$SET" "$CLEAR"; do
		! px -q --json -V "$line" | grep -q '"unsure":true' || shared=$line
	done
	same "with a filter" "$(traced -a "$shared if filp" | sort | uniq -c | xargs)" "3 $shared (may not have run)"
	same "in JSON" "$(px -q --json --trace -a "$shared if filp" -- ./cloexec ssc | grep -c '"kind":"hit".*"unsure":true')" 3
	has "in a tally" "$(px -q --trace -a "$shared" --by comm -- ./cloexec ssc)" '(may not have run)'
	px -q -a "$shared"
	record ./cloexec ssc
	same "in an added event" "$(grep -c ' unsure=1$' "$T/trace")" 3
}

# path_of FROM TO: the lines of lock_two_directories that a move runs, counted from its head.
path_of() {
	local head
	head=$(px --sql "SELECT line FROM subprograms WHERE name = 'lock_two_directories'")
	px -q --step lock_two_directories -- mv "$1" "$2" >/tmp/out
	sed -n 's|^  fs/namei.c:||p' /tmp/out | awk -v head="$head" '$1 - head > 2 { print $1 - head ($2 == "(may" ? "?" : "") }' | uniq | xargs
}

# The source has a loop and a test on lines 4 and 6, and on 14 and 16. Lines 10, 20 and 25 return.
case_a_call_returns_once() {
	mkdir -p /tmp/a/b /tmp/a/c
	touch /tmp/a/f
	same "down into a directory" "$(path_of /tmp/a/f /tmp/a/b/f)" '4 6 8 9 10'
	same "q is set once" "$(grep -c ' q=' /tmp/out)" 1

	# The loop's own test shows the outcome of those on lines 16 and 21, so the compiler may skip them.
	same "across" "$(path_of /tmp/a/b/f /tmp/a/c/f | sed 's/ 16 / /; s/ 21 / /')" '4 6 14 23 24 25'
	same "up" "$(path_of /tmp/a/c/f /tmp/a/f)" '4 6 14 16 18 19 20'
}

case_a_call_is_printed_as_its_task_ends() {
	for engine in bpf tracefs; do
		same "with $engine" "$(px -q --engine $engine --step do_group_exit -- sh -c '/bin/false; exit 2' | sed -n 's/.* do_group_exit//p; /^  (i/p' | xargs)" \
			'(exit_code=256) (its task ended) (exit_code=512) (its task ended)'
	done
	has "in JSON" "$(px -q --json --step do_group_exit -- /bin/true)" '"return":null,"task_ended":true'
}

# fail_until COUNT: runs false until that many calls of do_group_exit for it have been printed.
fail_until() {
	for _ in $(seq 1000); do
		[ "$(grep -c '^false/' /tmp/out)" -lt "$1" ] || return 0
		for _ in $(seq 10); do /bin/false || true; done
	done
	echo "the calls were not printed while the trace ran"
}

kilobytes_of() {
	awk '/RssAnon/ { print $2 }' "/proc/$1/status"
}

# Each call that is kept takes 11 kB. A huge page would add 2 MB at once.
case_ended_tasks_take_no_memory() {
	echo never >/sys/kernel/mm/transparent_hugepage/enabled
	: >/tmp/out
	probedex -q -i index --step do_group_exit >/tmp/out &
	fail_until 50
	before=$(kilobytes_of $!)
	fail_until 350
	same "300 more calls take less than 1 MB" "$(($(kilobytes_of $!) - before < 1024))" 1
	kill $!
	reap $! || true
}
