# shellcheck shell=dash
# Prints a trace of the values fixture, for tests/values/cases.py to judge.
. ./checks.sh

insmod workload.ko
while read -r definition; do
	px -q -i workload-index -m workload -s . "$definition" 2>/dev/null || echo "refused ${definition%%=*}"
done <definitions
record sh -c 'echo >/sys/module/workload/parameters/run'
cat /tmp/hits
