# shellcheck shell=dash
# Traces `definitions` with the BPF engine, 250 at a time, and counts the programs of their sites.
set -e

awk '{ print >("/tmp/part." int((NR - 1) / 250)) }' definitions
for part in /tmp/part.*; do
	set -- -q -i index --engine bpf --trace --max-probes 16 --add-from "$part"
	probedex "$@" -- true >/dev/null 2>/tmp/said || { grep -v warning: /tmp/said && false; }
	probedex "$@" -n 2>/dev/null | grep 'instructions$' >>/tmp/programs
done
echo "$(wc -l </tmp/programs) programs were loaded"
