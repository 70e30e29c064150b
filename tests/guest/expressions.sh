# shellcheck shell=dash
# Prints what a trace shows of the expressions fixture, and then what its C code computed.
set -e

insmod expressions.ko
mount -t debugfs none /sys/kernel/debug
probedex -q -i index -i expressions.db -m workload --engine bpf --trace --json --add-from definitions -- \
	sh -c 'echo >/sys/module/workload/parameters/run'
cat /sys/kernel/debug/workload
