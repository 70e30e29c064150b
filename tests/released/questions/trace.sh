# shellcheck shell=bash disable=SC2016
# Arguments on each architecture, as traces, and the options of --trace.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

# shellcheck source=arguments.bash
. "${0%/*}/arguments.bash"

questions() {
	local function
	list "${VALUE_DEFINITIONS[@]}" | each "$1" --trace -n
	for function in $(functions "$1" values.c); do
		every_line "$1" "$function" -a ' $vars' --trace -n
	done
}
on_architectures questions

while read -ra options; do
	ask kernel --trace -n -a 'vfs_read count' "${options[@]}"
done <<'END'
-a vfs_read%return -a mine=tick
-a vfs_read
--stack
--pid 1,2
--pid x
--duration 0.5
--duration 10s
--duration soon
--count 3
--count 0
--buffer 64
--buffer big
-- echo hello
--pid 1 -- true
--json
-d tick
END
ask kernel --trace -n -P 'p:g/n vfs_read count'
echo "echo 'vfs_read buf' | $(ask kernel --trace -n --add-from -)"
