# shellcheck shell=dash
# Prints a trace of the values fixture, for tests/values/cases.py to judge.
set -e
. ./checks.sh

insmod values.ko
while read -r definition; do
	px -q -i values.db -m workload -s . "$definition" 2>/dev/null || echo "refused ${definition%%=*}"
done <definitions
record sh -c 'echo >/sys/module/workload/parameters/run'
cat /tmp/hits
