# shellcheck shell=dash
# In a guest: runs the two traces of each line of the file `draws` at once, under load.
# Each draw is printed first, so that the last line of a guest that hangs is the draw that did it.
. ./checks.sh
set -f

# An emulated guest is slow to start a program, so the shell waits on pipes, and does not poll.
mkfifo /tmp/one /tmp/other

# start NAME OPTIONS: starts a trace of every task.
start() {
	# shellcheck disable=SC2086
	probedex -i index --trace --no-inlines --buffer 16 $2 >/dev/null 2>"/tmp/$1" &
}

# Reads a trace's messages until it records or has ended, and keeps the last in `said`.
await() {
	while read -r line; do
		said=$line
		case $line in *Ctrl-C*) return ;; esac
	done
}

# conclude LAST-MESSAGE: reads the rest of a trace's messages, and counts it.
conclude() {
	said=$1
	await
	printf '  %.200s\n' "$said"
	case $said in
	'probedex: 0 hits, 0 lost, 0 missed'*) traces=$((traces + 1)) ;;
	*' lost'*' missed'*) traces=$((traces + 1)) busy=$((busy + 1)) ;;
	esac
}

check_log() {
	[ -z "$(kernel_complaints | tee /dev/stderr)" ] || failed=1
}

dmesg -c >/dev/null
draws=0 traces=0 busy=0 failed=0
while IFS='	' read -r one other; do
	echo "draw $((draws += 1)): $one + $other"
	start one "$one"
	first=$!
	start other "$other"
	second=$!
	exec 3</tmp/one 4</tmp/other
	await <&3
	of_first=$said
	await <&4
	of_second=$said
	stress 200 >/dev/null || failed=1
	kill -INT $first $second 2>/dev/null
	conclude "$of_first" <&3
	conclude "$of_second" <&4
	wait
	[ $((draws % 10)) != 0 ] || check_log
done <draws
check_log
echo "$draws draws, $traces traces ran, $busy of them with hits; left over: $(events | wc -l)"
[ $failed = 0 ] && [ -z "$(events)" ]
