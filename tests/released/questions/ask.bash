# shellcheck shell=bash
# The scripts here print shell commands, one a line. They run among the release's indexes, with
# the release in PATH, so they can ask it which functions and lines there are.

ARCHITECTURES=(x86_64 i386 s390x arm64)

# ask INDEX ARGUMENT...: prints a command of probedex on INDEX.db.
ask() {
	local word line="probedex -i $1.db"
	for word in "${@:2}"; do
		[[ $word =~ ^[[:alnum:]_./:=+@%,-]+$ ]] || word=${word@Q}
		line+=" $word"
	done
	echo "$line"
}

# each INDEX ARGUMENT...: asks once for each line of standard input, with it as the last argument.
each() {
	local line
	while IFS= read -r line; do
		ask "$@" "$line"
	done
}

list() {
	printf '%s\n' "$@"
}

# both INDEX: asks for each definition as a probe, and as a trace.
both() {
	local line
	while IFS= read -r line; do
		ask "$1" -D "$line"
		ask "$1" --trace -n "$line"
	done
}

# functions INDEX FILE: those that have a variable, inlined ones too.
functions() {
	probedex -i "$1.db" --sql "SELECT DISTINCT function FROM variables
		WHERE file LIKE '%$2' AND function NOT NULL ORDER BY 1"
}

# lines INDEX FUNCTION: a point for each of its lines that takes a probe.
lines() {
	probedex -q -i "$1.db" --json -L "$2" |
		jq -r --arg name "$2" 'select(.probeable) | "\($name):\(.number)"'
}

# every_line INDEX FUNCTION OPTION SUFFIX ARGUMENT...: one command, with OPTION for each line.
every_line() {
	local point words=()
	for point in $(lines "$1" "$2"); do
		words+=("$3" "$point$4")
	done
	[ ${#words[@]} = 0 ] || ask "$1" "${@:5}" "${words[@]}"
}

# on_architectures COMMAND: runs it with the name of each index of the values fixture.
on_architectures() {
	local index
	for index in "${ARCHITECTURES[@]}"; do
		"$1" "$index"
	done
}
