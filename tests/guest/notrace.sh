# shellcheck shell=dash
# In a guest: arms the functions of the file `functions`, four at a time, while both CPUs are busy.
. ./checks.sh

ip link set lo up
for cpu in 1 2; do
	taskset $cpu sh -c 'while :; do ls -l /proc/self/ /sys/kernel >/tmp/ls; ping -c 1 127.0.0.1 >/dev/null; done' 2>/dev/null &
done
xargs -n 4 <functions | while read -r group; do
	# shellcheck disable=SC2046,SC2086
	px -v --trace --duration 0.2 --by cpu --no-inlines $(printf -- '-a %s ' $group) 2>&1 | grep 'gets a debug register\|hits\?,' || true
done >/tmp/said
dmesg | grep -E 'WARNING|BUG|stall|Call Trace' && exit 1
echo "$(grep -c 'gets a' /tmp/said) functions were armed, and had $(awk '/ lost/ { all += $2 } END { print all }' /tmp/said) hits"
