# shellcheck shell=dash disable=SC2016
# Return probes by the hundred: on many functions, and for many calls at once.
# needs: index readers

# Starts 700 threads that are not traced. They block in read once /tmp/gate is open for writing.
start_readers() {
	mkfifo /tmp/gate
	readers 700 /tmp/gate &
	export threads=/proc/$!/task
	until grep -q '^Threads:.701$' /proc/$!/status; do sleep 0.2; done
}

# Traces one read of 1234 bytes, made when the threads are in system call 0, which is read.
read_among_them() {
	px --trace -a 'ksys_read%return $retval' --where 'retval == 1234' "$@" -- sh -c '
		exec 3>/tmp/gate
		until [ "$(cat $threads/*/syscall | grep -c "^0 ")" = 700 ]; do sleep 0.2; done
		dd if=/dev/zero of=/dev/null bs=1234 count=1 status=none' >/tmp/out 2>/tmp/said
}

case_blocked_threads() {
	start_readers
	read_among_them
	same "the default has room for them" "$(values </tmp/out) $(tail -n 1 /tmp/said)" 'retval=1234 probedex: 1 hit, 0 lost, 0 missed'
}

case_max_active() {
	start_readers
	read_among_them --max-active 4096
	same "the most" "$(values </tmp/out) $(tail -n 1 /tmp/said)" 'retval=1234 probedex: 1 hit, 0 lost, 0 missed'
	fails "more" 2 4096 px --trace -a ksys_read%return --max-active 4097 -- true
}

case_too_few_active() {
	start_readers
	read_among_them --max-active 100
	missed=$(sed -n 's/^probedex: .* 0 lost, \([0-9]*\) missed.*/\1/p' /tmp/said)
	same "the calls that found no room are counted" "$((missed >= 600))" 1
	has "the count says whose they are" "$(cat /tmp/said)" 'all tasks'
	has "and what to do" "$(cat /tmp/said)" --max-active
}

# The glob also matches void functions, such as a tracepoint's stub that only BTF describes.
case_glob_with_void_functions() {
	px --trace -a '*mount*%return $retval' --max-probes 1000 -- sh -c 'mount -t nosuch none /tmp 2>/dev/null; true' >/tmp/out 2>/tmp/said
	same "one warning" "$(grep -c 'return void' /tmp/said)" 1
	has "mount's ENODEV" "$(grep ' path_mount' /tmp/out | values)" 'retval=-19'
	same "no hit without a result" "$(values </tmp/out | grep -v '^retval=[^?]')" ''
}

# fput returns void, and filp_close an int. The shell closes its redirection.
case_void_functions_and_where() {
	px -q --trace -a 'f[pi][ul][tp]*%return $retval' --where 'retval == 0' -- sh -c ': >/dev/null' >/tmp/out 2>/dev/null
	has "a function with a result" "$(cat /tmp/out)" ' filp_close'
	same "and no other" "$(values </tmp/out | sort -u) $(grep -c ' fput' /tmp/out)" 'retval=0 0'
}
