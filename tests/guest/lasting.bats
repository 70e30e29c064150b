#!/usr/bin/env bats
# Points that last, on real kernels.

load guest

calls_agree() {
	local index
	index=$(kernel_index "$1")
	ln -s "$index" index
	"$TOP/tests/guest/call_points.py" plan index
	"$TOP/tests/guest/boot" "$(kernel_dir "$1")" "$TOP/tests/guest/call_points.sh" events joined index \
		"${STATIC_BUILD:-$TOP/build/static}/probedex" >hits
	"$TOP/tests/guest/call_points.py" judge index <hits
}

# Each of the file's events must be hit, but for `charge`: a tmpfs has quotas only since Linux 6.6.
recipes_run() {
	ln -sf "$(kernel_index "$1")" index
	cat >script <<-'END'
		ip link set lo up && ip addr add 10.0.0.1/32 dev lo && ip route add 10.0.0.2 dev lo && mount -t tmpfs scratch /tmp
		probedex -q -i index --trace --add-from probes.txt --by '$site' --json -- sh -c '
			ulimit -n; dd if=/proc/version of=/tmp/log bs=8k; ping -c 1 127.0.0.1; nc 127.0.0.1 8080
			timeout -s KILL 3 nc 10.0.0.2 80 & while kill -0 $!; do :; done' 2>/dev/null | grep '^{'
	END
	"$TOP/tests/guest/boot" "$(kernel_dir "$1")" script index "$TOP/docs/examples/probes.txt" \
		"${STATIC_BUILD:-$TOP/build/static}/probedex" >hits
	assert_equal "$1: $(grep -o '"event":"[^"]*"' hits | grep -v '"charge"' | sort -u | wc -l)" "$1: $(grep -vc '^#\|^charge=' "$TOP/docs/examples/probes.txt")"
}

# bats test_tags=matrix
@test "6.12: the parameters and results of 200 calls are those of their callees' entries and returns" {
	calls_agree 6.12
}

# bats test_tags=matrix
@test "the newest kernel: the same" {
	calls_agree newest
}

# bats test_tags=long
@test "one file with the recipes' definitions runs on 6.1 and 6.12" {
	for kernel in 6.1 6.12; do recipes_run $kernel; done
}

# bats test_tags=matrix
@test "that file runs on 5.10 and the newest kernel" {
	for kernel in 5.10 newest; do recipes_run $kernel; done
}

# bats test_tags=long
@test "6.12: an inlined call is found on each path to it" {
	need objdump
	local start last_calls
	start=$(nm "$(kernel_dir 6.12)/vmlinux" | sed -n 's/ . kill_cad_pid$//p')

	# The function ends with rcu_read_unlock(), of which GCC has made a copy for each way out.
	last_calls=$(objdump -d --no-show-raw-insn "--start-address=0x$start" "--stop-address=$(printf %#x $((0x$start + 512)))" "$(kernel_dir 6.12)/vmlinux" |
		awk '/>:$/ && seen++ { exit } /call/ { call = $1 } /return_thunk/ { print call }' |
		while read -r address; do echo "kill_cad_pid+$((0x${address%:} - 0x$start))"; done)
	assert_equal "$(probedex -q -i "$(kernel_index 6.12)" -D kill_cad_pid/rcu_read_unlock | cut -d' ' -f2)" "$last_calls"
}
