#!/usr/bin/env bash
# round_trip.sh FIRST SECOND SAMPLES: whether two indexes, one made from the other's export, answer alike.
# It compares all of the tables of --sql, and a seeded sample of definitions, variables and types.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$(dirname "$0")/../guest/sample.py" "$1" "$3" 25 >"$work/points"
awk '{ print "e" NR "=" $0 " $vars" }' "$work/points" >"$work/definitions"

# A module's addresses are made up, and an export lists a block's variables before its inner blocks.
answers() {
	local ask=(probedex -i "$1" --max-probes 1000) query
	for query in \
		'module, name, file, line, symbol, size, refusal FROM subprograms' \
		'module, subprogram, name, symbol, offset, size, caller, call_file, call_line, is_call, refusal FROM inline_instances' \
		'module, subprogram, iif(module = '"'vmlinux'"', address, 0), view, file, line, is_statement, refusal FROM lines' \
		'module, subprogram, function, scope, name, kind, type, file, line FROM variables'; do
		"${ask[@]}" --sql "SELECT $query" | sort -S 200M | cksum
	done
	"${ask[@]}" --batch "$work/definitions" 2>&1 || true
	head -n 300 "$work/points" | grep -v %return | while read -r point; do
		"${ask[@]}" -V "$point" --trace --engine bpf 2>&1 || true
	done
	probedex -i "$2" --complete type= | shuf -n 300 --random-source="$2" | while read -r type; do
		"${ask[@]}" --type "$type" 2>&1 || true
	done
}

export LC_ALL=C
answers "$1" "$1" >"$work/first" &
answers "$2" "$1" >"$work/second"
wait $!
echo "$(wc -l <"$work/first") lines of answers"
diff "$work/first" "$work/second"
