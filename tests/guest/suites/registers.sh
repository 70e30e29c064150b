# shellcheck shell=dash disable=SC2016
# notrace sites and --watch, which use debug registers, against tests/fixtures/watched/module.c.
# needs: index watched

RUN=/sys/module/workload/parameters/run

insmod watched.ko

ask() {
	probedex -i index -i watched.db -m workload "$@"
}

# during WHAT OPTION...: what is printed while the workload does that, without times, tasks and files.
during() {
	local what="$1"
	shift
	ask -q "$@" -- sh -c "echo $what >$RUN" 2>&1 | sed 's|^[0-9.]* sh/[0-9]* ||; s|[^ ]*\.c:||; s/^[ 	]*//; s/  */ /g'
}

# The same on both CPUs at once.
on_both() {
	local what="$1"
	shift
	ask -q "$@" -- sh -c "taskset 1 sh -c 'echo $what >$RUN' & taskset 2 sh -c 'echo $what >$RUN'; wait" 2>&1 | sed 's/^ *//; s/  */ /g'
}

line_of() {
	grep -n "/\* $1 " watched.c | cut -d: -f1
}

changes() {
	grep -o 'old=.*' | xargs -0 | tr '\n' ';'
}

# Waits until a file has some text.
await() {
	until grep -q "$1" "$2" 2>/dev/null; do
		kill -0 $! || { cat "$2" && false; }
		sleep 0.1
	done
}

case_notrace_values() {
	same "an entry" "$(during 2 --trace -a 'unseen number name' | cut -d' ' -f3-)" 'number=0 name="counted"
number=1 name="counted"'
	same "a line with a filter" "$(during 9 --trace -a "module.c:$(line_of TWICE) twice n=(twice / 2) if twice == 14" | cut -d' ' -f3-)" 'twice=14 n=7'
	same "a return" "$(during 3 --trace -a 'unseen%return number $retval if $duration > 0' | cut -d' ' -f3- | xargs)" 'number=0 retval=1 number=1 retval=3 number=2 retval=5'
	for point in unseen unseen%return; do
		has "the caller of $point" "$(during 1 --trace --stack -a $point | sed -n 3p)" "counts at $(line_of COUNTS) "
	done
	has "-v tells" "$(ask -v --trace -a unseen -- true 2>&1)" 'unseen+0 is notrace, so it gets a debug register'
	fails "an added event" 1 'cannot be probed (notrace' ask unseen
}

case_notrace_counts() {
	same "a tally" "$(on_both 5000 --trace -a unseen --by cpu --sum number)" 'count sum cpu
5000 12497500 0
5000 12497500 1'
	same "each hit" "$(during 1000 --trace -a 'unseen number' | sed 's/.*number=//' | awk '{ all += $1 } END { print NR, all }')" '1000 499500'

	# An emulated CPU may be paused while it has the ring's lock.
	same "each hit or its loss" "$(on_both 1000 --trace -a unseen | awk '/ lost/ { all += $4; next } { all++ } END { print all }')" 2000
}

case_notrace_refusals() {
	fails "too many" 1 'need 2 debug registers, and 1 is free' ask --trace -a several -a several:3 -a several:4 -a unseen%return -- true
	fails "a tail call" 1 'it may end by jumping to unseen' ask --trace -a hands_on%return -- true
	fails "tracefs" 1 'cannot be probed (notrace' ask --trace --engine tracefs -a unseen -- true
	name=$(px -q --sql "SELECT name FROM subprograms WHERE refusal = 'notrace' AND file LIKE 'kernel/trace/%' AND name = symbol LIMIT 1")
	fails "the kernel's tracing" 1 'cannot be probed (notrace' px --trace --no-inlines -a "$name" -- true
	fails "noinstr" 1 'cannot be probed (noinstr' px --trace -a do_syscall_64 -- true
}

case_steps_and_trails() {
	has "--step" "$(during 1 --step unseen:2-4)" 'returns 1'
	fails "--step on too much" 1 'give a few lines' ask --step several -- true
	said=$(ask --why E2BIG --rerun=9 --from run -- sh -c "echo refuse >$RUN" 2>&1 || true)
	has "the trail" "$said" '-E2BIG, first seen in refuses'
	has "the line" "$said" ":$(line_of DECIDES) [workload]
    size = 11, status = -E2BIG"
}

case_pivot_root() {
	has "its argument" "$(px -q --trace -a '__do_sys_pivot_root new_root' -- pivot_root /tmp /tmp 2>&1 || true)" 'new_root="/tmp"'

	# Newer kernels do the work in a function that takes probes.
	[ -z "$(px -q -F path_pivot_root 2>/dev/null)" ] || return 0
	said=$(px -v --why EINVAL --rerun=24 -- pivot_root /tmp /tmp 2>&1 || true)
	has "its failure" "$said" 'lines of __do_sys_pivot_root were seen to run'
}

case_watch_a_variable() {
	during raise --watch level >/tmp/out
	same "each write" "$(changes </tmp/out)" 'old=5 new=6;old=6 new=6;old=6 new=-1;;'
	same "the store's line and frames" "$(head -n 3 /tmp/out | sed 's/ (raises+.*//')" "level $(line_of LEVEL) old=5 new=6
set_level at $(line_of LEVEL) (inlined)
raises at $(line_of RAISES)"
	same "a filter" "$(during raise --watch level:x --where 'old != new' | changes)" 'old=0xffffffff new=0x6;old=0x6 new=0xffffffff;;'
	same "by site" "$(during raise --watch level --by '$site' | grep -c '^1 ')" 3
	has "a stack" "$(during raise --watch level --stack --count 1)" 'param_attr_store'
	has "JSON" "$(during raise --watch level --json --count 1)" '"function":"set_level"'
}

# The first write is another task's, and is not shown.
case_watch_some_tasks() {
	mkfifo /tmp/begun /tmp/go
	ask -q --watch 'thing.pair.first' -- sh -c "echo >/tmp/begun; read -r _ </tmp/go; echo change >$RUN" >/tmp/out &
	read -r _ </tmp/begun
	echo change >$RUN
	echo >/tmp/go
	wait
	same "the old value is that of any task's write" "$(changes </tmp/out)" 'old=10 new=10;;'
}

# watches EXPR CHANGES: on a fresh module.
watches() {
	rmmod workload
	insmod watched.ko
	same "$1" "$(during change --watch "$1" | changes)" "$2;;"
}

case_watch_kinds() {
	watches thing.middle 'old=0 new=-7'
	watches thing.mood 'old=CALM new=CROSS'
	watches thing.name 'old="" new="a"'
	watches thing.pair 'old={first=0, second=0} new={first=10, second=0};old={first=10, second=0} new={first=10, second=20}'
	watches awkward.number:x 'old=0x0 new=0x1020304'
	fails "too large" 1 'has 40 bytes' ask --watch thing.large -- true
	fails "no object" 1 'is no object in memory' ask --watch '(level + 1)' -- true
	fails "no address" 1 "is not the kernel's memory" ask --watch 'made->mood' -- true
}

case_watch_each_cpu() {
	same "exact counts" "$(on_both 3000 --watch visits --by cpu --sum 'new - old')" 'count sum cpu
3000 3000 0
3000 3000 1'
	same "one CPU's copy" "$(on_both 1 --watch 'per_cpu(visits, 1)' | changes)" 'old=3000 new=3001;;'
}

case_watch_from_a_hit() {
	ask --watch 'it->pair.second' --from 'offers if number == 2' --count 1 >/tmp/out 2>/tmp/said &
	await tracing /tmp/said
	echo offer >$RUN
	await watching /tmp/said
	echo change >$RUN
	wait
	same "the write" "$(changes </tmp/out)" 'old=0 new=20;;'
	has "the warning" "$(cat /tmp/said)" 'even if that memory is freed'
	has "no hit" "$(ask --watch 'it->mood' --from offers -- true 2>&1)" 'nothing was watched'
}

case_registers_are_given_back() {
	probedex -i index -i watched.db --watch thing.four 2>/tmp/said &
	await tracing /tmp/said
	fails "a watch without a register" 4 'no debug register is free' ask --watch level -- true
	fails "a site without one" 1 'no debug register is free' ask --trace -a unseen -- true
	kill -KILL $!
	reap $! || true
	same "after kill -9" "$(during change --watch thing.four | grep -c old=)" 1
}

case_a_module_that_goes() {
	ask --watch level -- sh -c 'rmmod workload; until grep -q unloaded /tmp/said; do sleep 0.2; done' >/tmp/said 2>&1
	has "a warning" "$(cat /tmp/said)" 'workload was unloaded'
}
