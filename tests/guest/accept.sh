# shellcheck shell=dash
# Writes each line of `lines` to the kernel, and reports those that it refuses.
. ./checks.sh

all=0 refused=0
while read -r line; do
	all=$((all + 1))
	if ! printf '%s\n' "$line" >>$T/kprobe_events; then
		refused=$((refused + 1))
		echo "refused: $line"
	fi
	[ $((all % 500)) != 0 ] || echo >$T/kprobe_events
done <lines
echo "$((all - refused)) of $all accepted"
