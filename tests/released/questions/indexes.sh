# shellcheck shell=bash disable=SC2016
# What the indexes hold: every table, and a few answers from each stream that no table shows.
# This is the one transcript that a release keeps when a later one is pinned.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

for index in kernel source modules barriers traced plain wide "${ARCHITECTURES[@]}"; do
	ask "$index" --check
	ask "$index" --info
done
for index in kernel source modules barriers "${ARCHITECTURES[@]}"; do
	ask "$index" -F
done

for table in subprograms inline_instances lines variables variable_locations calls; do
	ask kernel --sql "SELECT * FROM $table"
	ask modules --sql "SELECT * FROM $table WHERE module = 'three'"
	for index in "${ARCHITECTURES[@]}"; do
		ask "$index" --sql "SELECT count(*) FROM $table"
		[[ $table = subprograms || $table = calls ]] ||
			ask "$index" --sql "SELECT * FROM $table WHERE subprogram IN ('computed', 'pieces')"
	done
done
ask barriers --sql 'SELECT name, refusal FROM subprograms'
ask traced --sql "SELECT function, name, expression FROM variable_locations WHERE subprogram = 'computes'"
ask traced --sql "SELECT name, type, kind FROM variables"

# Types, globals, frames, embedded source, enumerators and macros.
for index in "${ARCHITECTURES[@]}"; do
	list 'pointers node->low node->middle node->high node->flag' 'pointers head.high greeting:string shared_77 state tail.name:string' \
		'namesake state holder->thing->first holder->thing->second' 'many:4 f_6 i_9 j_10 low=j_10:u8' | each "$index" -D
done
ask source --line vfs_read
ask kernel -i modules.db -D 'three_xmit jiffies'
list 'first GREEN UNNAMED HUGE PER_FILE' 'second PER_FILE WIDE' 'tick O_NONBLOCK PAGE_MASK AT_FDCWD' \
	'vfs_read file->f_state' 'receive tcp_sk(sk)->window' | each wide -D
