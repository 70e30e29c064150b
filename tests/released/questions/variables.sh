# shellcheck shell=bash disable=SC2016
# The listing of variables.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

for index in kernel traced; do
	for function in $(functions $index .c); do
		ask $index -v -V "$function"
		ask $index --trace -V "$function"
	done
done
list vfs_read{:5,+4,%return,:3} clobber:4 'vfs_*' fs/open.c:17 tick{,%return} nosuch 'vfs_read count' \
	type_show@net/open.c | each kernel --vars
list vfs_read clobber:4 account next_ino two_xmit type_show vfs_read%return | each kernel --range -V
list vfs_read next_ino two_xmit type_show | each kernel --externs -V
list '*' 'c*' '!c*' 'file | s*' '(' | each kernel --externs -V vfs_read --filter
ask kernel -v --externs --range -V next_ino
ask kernel --trace --externs --range -V account
ask kernel --no-inlines -V both
ask kernel --max-probes 1 -V account
ask kernel -m two -V helper
ask kernel -V tick -V nosuch
ask source -V 'vfs_read;consume*'
ask modules -V three_xmit
ask plain -V readable%return
list everywhere start_kernel untraced | each barriers -V

questions() {
	local function
	for function in $(functions "$1" values.c); do
		every_line "$1" "$function" -V '' -v
		ask "$1" --range -V "$function"
		ask "$1" --range --trace -V "$function"
	done
	ask "$1" --externs -V namesake
	ask "$1" -V scalars%return
}
on_architectures questions
