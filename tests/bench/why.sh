# shellcheck shell=dash
# In a guest: how much slower a system call is in a task that --why does not follow. Prints FIGURE|NUMBER lines.

export PROBEDEX_PATH=/test/index

# Centiseconds for 100,000 reads and as many writes.
copy() {
	read -r start _ </proc/uptime
	dd if=/dev/zero of=/dev/null bs=1 count=100000 status=none
	read -r end _ </proc/uptime
	echo $((${end%.*}${end#*.} - ${start%.*}${start#*.}))
}

echo "alone|$(copy)"
mkfifo /tmp/begun /tmp/done
probedex -q --why -- sh -c 'echo >/tmp/begun; read -r _ </tmp/done' >/dev/null &
read -r _ </tmp/begun
echo "beside|$(copy)"
echo >/tmp/done
wait
/bin/time -f 'whole|%e' probedex -q --why -- cat /nonexistent 2>&1 | grep '^whole'
