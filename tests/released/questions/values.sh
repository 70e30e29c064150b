# shellcheck shell=bash disable=SC2016
# Arguments on each architecture, as probes.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

# shellcheck source=arguments.bash
. "${0%/*}/arguments.bash"

questions() {
	local function
	list "${VALUE_DEFINITIONS[@]}" 'use '{%di,%r2,%x0} | each "$1" -D
	for function in $(functions "$1" values.c); do
		every_line "$1" "$function" -D ' $vars' -f
	done
}
on_architectures questions
