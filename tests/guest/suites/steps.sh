# shellcheck shell=dash disable=SC2016
# --step, against the paths of the fixtures values, failing and calls.
# needs: index values failing calls

RUN=/sys/module/workload/parameters/run

# steps FIXTURE WHAT OPTION...: what is printed while the workload does that, without tasks and files.
steps() {
	local fixture="$1" what="$2"
	shift 2
	[ -d /sys/module/workload ] || insmod "$fixture.ko"
	probedex -q -i index -i "$fixture.db" -m workload "$@" -- sh -c "echo $what >$RUN" 2>&1 | sed 's|^sh/[0-9]* ||; s|[^ ]*\.c:||'
}

line_of() {
	grep -n "/\* $1 " "$2" | cut -d: -f1
}

# Only the lines that change something.
changes() {
	grep -v '^ *[0-9]*$\|may have run'
}

case_values() {
	steps values 0 --step scalars -s /tmp >/tmp/out
	same "parameters, changes and result" "$(changes </tmp/out)" "scalars(a_m7=-7, b_200=200, c_123456=123456, d_m300=-300)
  $(grep -n 'sum = a_m7' values.c | cut -d: -f1)  sum=123349
  returns 123349"
	has "with source, the lines' text" "$(steps values 0 --step scalars)" 'c_123456 + d_m300;  // sum=123349'
	same "the lines come in order" "$(sed -n 's/^  \([0-9][0-9]*\).*/\1/p' /tmp/out | sort -nc && echo yes)" yes
}

case_loops() {
	adds=$(($(line_of ROUND failing.c) - 1))
	same "a long loop is folded" "$(steps failing sums --step sums | grep -E "^sums|^  ($adds |\(|returns)")" "sums(count=50)
  $adds  total=1
  (47 more rounds)  i=48 total=1176
  $adds  total=1225
  returns 1225
sums(count=2)
  $adds  total=1
  returns 1"
}

case_choosing_calls() {
	same "by their arguments" "$(steps failing sums --step 'sums if count == 2' | grep '^sums\|returns')" 'sums(count=2)
  returns 1'
	same "by their results" "$(steps failing sums --step sums --where '$retval > 1' | grep '^sums\|returns')" 'sums(count=50)
  returns 1225'
	same "by their number" "$(steps failing sums --step sums --count 1 | grep -c ^sums)" 1
}

case_nested_and_inlined() {
	same "calls nest" "$(steps failing sums --step points --step checks --step succeeds | sed '/hidden_=/d; s/[0-9][0-9]*  //' | changes)" 'points(size=5)
  status=0
  checks(size=5, limit=10) (inlined)
    status=-7
    status=0
    succeeds()
      returns 0
  returns NULL'
	same "a range of lines" "$(steps failing sums --step sums:2-2 --count 1 | grep -c '^  [0-9]')" 1
}

case_recursion() {
	same "each call has its own steps" "$(steps calls descend --step descend | grep 'descend\|returns')" 'descend(depth=3)
  descend(depth=2)
    descend(depth=1)
      descend(depth=0)
        returns 0
      returns 2
    returns 4
  returns 6'
}

case_interrupts() {
	same "a call in an interrupt is apart" "$(steps calls interrupt --step slow | sed -n 's/^[^ ]* slow/slow/; /slow\|returns/p')" 'slow(ticket=1000, cpu=-1)
  returns 1001
slow(ticket=7, cpu=-1)
  returns 8'
}

case_lines_without_a_probe() {
	first=$(px -q --sql "SELECT min(line) FROM lines WHERE subprogram = 'vfs_read' AND file = 'fs/read_write.c' AND line > (SELECT line + 2 FROM subprograms WHERE name = 'vfs_read')")
	same "a line with code is shown or named" "$(px -q --step vfs_read --count 1 -- dd if=/dev/zero of=/dev/null count=1 2>&1 | grep -cE ":$first( |$)|\(lines? .*$first")" 1
}

case_soak() {
	for cpu in 1 2; do taskset $cpu sh -c 'while :; do head /proc/version /nonexistent >/dev/null 2>&1; done' & done
	px -q --step vfs_read --step ksys_read --step filename_lookup --duration 5 -o /tmp/out 2>/tmp/said || cat /tmp/said
	px -q --why --pid $! --duration 3 >/dev/null 2>&1
	same "there were calls" "$(($(grep -c ksys_read /tmp/out) > 10))" 1
	same "the kernel has no complaint" "$(dmesg | grep -E 'WARNING|BUG|stall|Call Trace' || true)" ''
}
