# shellcheck shell=dash disable=SC2016
# --why, against tests/fixtures/failing/module.c and the failures of tests/guest/failures.c.
# needs: index failing failures dummy

RUN=/sys/module/workload/parameters/run

insmod failing.ko
ip link set lo up

why() {
	probedex -q -i index -i failing.db --why "$@" 2>&1 | grep -v 'write error' || true
}

has_fprobe() {
	[ -e "$T/available_filter_functions_addrs" ]
}

line_of() {
	grep -n "/\* $1 " failing.c | cut -d: -f1
}

scratch() {
	mkdir /tmp/scratch
	mount -t tmpfs scratch /tmp/scratch
	mkdir /tmp/scratch/full
	: >/tmp/scratch/full/file
}

# A kernel without fprobes follows no pointer, so there it starts from the module's own function.
start() {
	has_fprobe || echo --from run -m workload
}

case_trails() {
	# shellcheck disable=SC2046
	said=$(why EDOM $(start) -- sh -c "for what in untraced hides jumps converts handles; do echo \$what >$RUN; done")
	has "through a function without a probe" "$said" '-EXDEV, 1 time, from refuses'
	has "up to one" "$said" '-EMLINK, 1 time, from hides'
	has "through a jump" "$said" '-ENOSPC, 1 time, from refuses'
	has "an error that becomes another" "$said" '-ESRCH, 1 time, from converts'
	has "not one that was handled, or ignored" "$said" '-EDOM began in tolerates'
	same "nor is that listed" "$(echo "$said" | sed -n '/failed with/,$p' | grep -c refuses)" 0
}

case_doubts() {
	# shellcheck disable=SC2046
	set -- $(start)
	has "code without a probe" "$(why EMLINK "$@" -- sh -c "echo hides >$RUN")" 'whose errors could not be seen: untraced_origin'
	has "a later call" "$(why EBUSY "$@" -- sh -c "echo retries >$RUN")" 'retries went on to call succeeds'
	has "another error" "$(why -ESRCH "$@" -- sh -c "echo converts >$RUN")" 'The last call of converts had failed with -ENOENT, which may have become -ESRCH:
  refuses'
}

case_the_line_that_decided() {
	set -- E2BIG --rerun -o /tmp/out
	has_fprobe || set -- "$@" --from without_sign
	why "$@" -- sh -c "echo run >>/tmp/runs; echo points >$RUN"
	has "a pointer and an unsigned result" "$(cat /tmp/out)" "module.c:$(line_of POINTS) [workload]
  points in"
	has "the inlined function" "$(tail -n 2 /tmp/out)" "checks left its normal path here"
	has "its line and values" "$(tail -n 1 /tmp/out)" "module.c:$(line_of DECIDES)  size=11 limit=10"
	same "the program ran twice" "$(wc -l </tmp/runs)" 2
}

case_a_running_process() {
	sh -c "while sleep 0.5; do echo points >$RUN; done" 2>/dev/null &
	set -- E2BIG --pid $! --json
	has_fprobe || set -- "$@" --from without_sign
	said=$(why "$@")
	has "the first failure gives the trail" "$said" '"origin":"points","certain":true,"inlined":["checks"]'
	has "and the next the line" "$said" "\"line\":$(line_of DECIDES),\"text\":null,\"values\":{\"size\":11,\"limit\":10"
}

case_the_kernels_own() {
	said=$(why ENOMEM --rerun=6 -- failures unmapped)
	has "the system call" "$said" 'mprotect() failed with -ENOMEM'
	has "the origin" "$said" 'do_mprotect_pkey left its normal path here'
}

case_nothing_to_explain() {
	has "neither the search for the program nor a shell's waiting" "$(px --why -- sh -c '/bin/true; /bin/true' 2>&1 | tail -n 1)" 'no failure to explain was seen'
}

case_unloading() {
	insmod dummy.ko
	ends "the probes keep no module loaded" 0 px -q --why -o /dev/null -- rmmod dummy 2>/dev/null
	has_fprobe || return 0
	insmod dummy.ko
	has "or it says that they did" "$(px --why EAGAIN -- sh -c 'rmmod dummy' 2>&1)" 'probedex may have caused this failure'
}

case_what_one_run_tells() {
	has_fprobe || { same "this kernel needs more runs" "$(px --why -- false 2>&1 | grep -c 'each run follows')" 1 && return; }
	scratch
	said=$(why ENODEV -- failures filesystem)
	umount /tmp/scratch
	has "the last call" "$said" 'Its last call with a result was of get_fs_type, in do_new_mount at'
	has "no origin where BPF is switched off" "$(why ENOENT -- ./failures element)" 'first seen as the result of bpf_map_copy_value'
}

# The function that is named must be the origin, or have it inlined.
case_many_failures() {
	has_fprobe || { same "it says what it cannot do" "$(px --why -- false 2>&1 | grep -c 'not all functions can be probed at once')" 1 && return; }
	scratch
	# shellcheck disable=SC2046
	why ESTALE -- failures $(failures | cut -d' ' -f1) >/tmp/said
	umount /tmp/scratch
	failures | while read -r name call error origin; do
		linux_before 6.15 && origin=${origin% |*} || origin=${origin#*| }
		px -q --sql "SELECT '$origin' UNION SELECT subprogram FROM inline_instances WHERE name = '$origin'" | sed 's/.*/from &(\\.|$)/' >/tmp/right
		if grep "^  $call() -$error," /tmp/said | grep -qEf /tmp/right; then echo "ok $name"; else
			echo "not ok $name: $origin, not $(grep "^  $call() -$error," /tmp/said)"
		fi
	done
}
