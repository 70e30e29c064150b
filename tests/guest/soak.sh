# shellcheck shell=dash
# In a guest: runs the two traces of each line of the file `draws` at once, under load.
# Each draw is printed first, so that the last line of a guest that hangs is the draw that did it.
. ./checks.sh
set -f

# start NAME OPTIONS: starts a trace of every task, and sets `tracer`.
start() {
	: >"/tmp/$1"
	# shellcheck disable=SC2086
	probedex -i index --trace --no-inlines --buffer 16 $2 >/dev/null 2>"/tmp/$1" &
	tracer=$!
}

# await NAME PID: until that trace records, or has ended.
await() {
	until grep -q Ctrl-C "/tmp/$1" || ! kill -0 "$2" 2>/dev/null; do sleep 0.05; done
}

dmesg -c >/dev/null
draws=0 traces=0 busy=0 failed=0
while IFS='	' read -r one other; do
	echo "draw $((draws += 1)): $one + $other"
	start one "$one"
	first=$tracer
	start other "$other"
	second=$tracer
	await one $first
	await other $second
	stress 200 >/dev/null || failed=1
	kill -INT $first $second 2>/dev/null
	wait
	for name in one other; do
		summary=$(tail -n 1 /tmp/$name)
		echo "  $summary" | cut -c 1-200
		case $summary in
		'probedex: 0 hits, 0 lost, 0 missed'*) traces=$((traces + 1)) ;;
		*' lost'*' missed'*) traces=$((traces + 1)) busy=$((busy + 1)) ;;
		esac
	done
	[ -z "$(kernel_complaints | tee /dev/stderr)" ] || failed=1
done <draws
echo "$draws draws, $traces traces ran, $busy of them with hits; left over: $(events | wc -l)"
[ $failed = 0 ] && [ -z "$(events)" ]
