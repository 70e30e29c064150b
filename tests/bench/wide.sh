# shellcheck shell=dash disable=SC2016
# In a guest: the seconds from start to exit of traces of many functions. --max-active forces kprobes.

px() {
	probedex -i index "$@"
}

timed() {
	local name="$1" began
	shift
	began=$(cut -d' ' -f1 /proc/uptime)
	px -q --trace --no-inlines --max-probes 16000 --top 1 "$@" -- true >/dev/null 2>&1 || return
	echo "$name: $(awk -v began="$began" '{ print $1 - began }' /proc/uptime) s"
}

timed 'tcp_*, with kprobes' -a 'tcp_*' --max-active 512
timed 'tcp_*, with a link' -a 'tcp_*'
timed 'their returns, with $duration' -a 'tcp_*%return' --max '$duration'
timed "$(px -q -D '[s-t]*' --no-inlines --max-probes 16000 | wc -l) functions" -a '[s-t]*'
