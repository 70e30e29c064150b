# shellcheck shell=dash
# In a guest: how much slower a system call is in a task that --why does not follow. Prints FIGURE|NUMBER lines.

export PROBEDEX_PATH=/test/index
T=/sys/kernel/tracing

# The least centiseconds, of three tries, for 100,000 reads and as many writes.
copy() {
	for _ in 1 2 3; do
		read -r start _ </proc/uptime
		dd if=/dev/zero of=/dev/null bs=1 count=100000 status=none
		read -r end _ </proc/uptime
		echo $((${end%.*}${end#*.} - ${start%.*}${start#*.}))
	done | sort -n | head -n 1
}

await_run() {
	until [ "$(grep -c 'Ctrl-C' /tmp/said)" = "$1" ]; do sleep 0.2; done
}

echo "alone|$(copy)"
mkfifo /tmp/go /tmp/begun /tmp/done
sh -c 'while read -r _ </tmp/go; do cd /proc/version; done' 2>/dev/null &
: >/tmp/said
probedex --why ENOTDIR --pid $! >/dev/null 2>/tmp/said &
run=0
for figure in survey returns lines; do
	await_run $((run += 1))
	echo "$figure|$(copy)"
	echo >/tmp/go
done
wait $!
[ -z "$(ls $T/instances)" ] || exit

probedex -q --why -- sh -c 'echo >/tmp/begun; read -r _ </tmp/done' >/dev/null &
read -r _ </tmp/begun
echo "link|$(copy)"
echo >/tmp/done
wait $!
/bin/time -f 'once|%e' probedex -q --why -- cat /nonexistent 2>&1 | grep '^once'
/bin/time -f 'rerun|%e' probedex -q --why --rerun -- cat /nonexistent 2>&1 | grep '^rerun'
