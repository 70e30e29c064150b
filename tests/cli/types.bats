#!/usr/bin/env bats
# --type, with the C compiler as the judge.
# shellcheck disable=SC2016,SC2154

load fixture

TYPES=$FIXTURES/types/types.c

# index_types [FLAG...]
index_types() {
	link_kernel vmlinux init.c "$TYPES" "$@"
	reindex -q vmlinux
}

# Each member that has a name, as "PATH OFFSET SIZE BIT BITS TYPE".
members() {
	query --json --type "$1" | jq -r '
		def inside($path): .members[]? | ($path + (.name // "")) as $own
			| (select(.name) | "\($own) \(.offset) \(.size) \(.bit // 0) \(.bits // 0) \(.type)"),
			(select(.type | contains("*") | not) | (if .name == null then "" elif .type | endswith("]") then "[0]." else "." end) as $step
				| .body | inside($own + $step));
		inside("")'
}

# agrees TYPE COUNT: the compiler has that many members where, and as, the JSON says.
agrees() {
	local path offset size bit bits type
	{
		echo "#include \"$TYPES\"
			#include <assert.h>
			#include <stddef.h>
			int main(void) { static $1 it; unsigned char *bytes = (void *)&it;"
		while read -r path offset size bit bits type; do
			if ((bits)); then
				echo "__builtin_memset(&it, 0, sizeof(it)); it.$path = -1;
					for (int i = 0; i < 8 * sizeof(it); i++)
						assert((bytes[i / 8] >> i % 8 & 1) == (i >= 8 * $offset + $bit && i < 8 * $offset + $bit + $bits));"
				continue
			fi
			echo "assert(offsetof($1, $path) == $offset);"
			[[ $type == *'[]' ]] || echo "assert(sizeof(it.$path) == $size);"
			[[ $type == *'{'* ]] || echo "assert(__builtin_types_compatible_p(typeof(it.$path) *, typeof($type) *));"
		done < <(members "$1")
		echo "assert(sizeof(it) == $(query --json --type "$1" | jq .size)); }"
	} >judge.c
	assert_equal "$(members "$1" | wc -l)" "$2"
	gcc -w -o judge judge.c
	./judge
}

@test "offsets, sizes, bits and types are the compiler's" {
	need jq
	for version in 4 5; do
		index_types "-gdwarf-$version"
		agrees 'struct everything' 41
		agrees 'struct tight' 4
		agrees 'union odd' 2
	done
}

@test "the text compiles, to members of the same types" {
	need jq
	index_types
	{
		echo "#include \"$TYPES\""
		query --type everything | sed -E 's/everything|IDLE|BUSY/again_&/'
		members everything | awk '!$5 && !/{/ { print $1 }' | sed 's/.*/_Static_assert(__builtin_types_compatible_p(\
			typeof(everything.&) *, typeof(((struct again_everything *)0)->&) *), "&");/'
	} >again.c
	gcc -fsyntax-only -Werror again.c
	query --type node_t --type port --type atomic --type sign --type wide --type odd >alone.c
	echo '_Static_assert(sizeof(node_t) == 16 && sizeof(port) == 2 && BELOW == -2 && TOP == -1UL, "");' >>alone.c
	gcc -fsyntax-only -w alone.c
}

@test "comments give each member's place, and the holes and padding" {
	index_types
	prints 'struct tight {
    char first;
    long int whole;
    unsigned int low:7;
    unsigned int across:30;
    /* padding of 3 bits */
};' sed -E 's| +/\* +[0-9o].*||' <(query --type tight)
	run -0 query --type everything --type odd
	output=$(tr -s ' \n' ' ' <<<"$output")
	assert_contains "$output" 'char byte; /* 0 1 */ /* hole of 7 bytes */ long int after_hole; /* 8 8 */'
	assert_contains "$output" 'three:3; /* 16:1 3 bits */ /* hole of 5 bits */ int six:6; /* 17:1 6 bits */'
	assert_contains "$output" 'int number; /* 0 4 */ /* padding of 3 bytes */ }; /* 12 bytes */'
}

@test "a name may have its keyword, qualifiers and stars" {
	expected=$(query --type file)
	assert_contains "$expected" 'struct file {'
	prints "$expected" query --type 'struct file'
	prints "$expected" query --type struct file
	prints "$expected" query --type $' const struct  file* \r'
}

@test "a tag with several definitions shows each, with its files" {
	need jq
	says 'private has 2 different definitions' query --type private
	assert_equal "$(grep -c '^struct private {' <<<"$output")" 2
	assert_contains "$output" $'/* in fs/open.c */\nstruct private {'
	assert_equal "$(query -q --json --type private | jq -c '[.users[].file, .members[0].name]' | sort)" \
		"[\"fs/open.c\",\"inode\"]"$'\n'"[\"net/open.c\",\"$(sed -n '/^struct private/,/;/s/.* \(.*\);/\1/p' "$SOURCE/net/open.c")\"]"
}

@test "-m chooses a module's definition, in one index or in several" {
	echo 'struct private { char own; } private;' >own.c
	build_released_module three.ko three
	gcc -g -c own.c
	ld -r --build-id -o own.ko three.ko own.o
	probedex-index -q -o module.db own.ko
	probedex-index -q -o both.db "$VMLINUX" own.ko
	for indexes in '-i both.db' "-i $INDEX -i module.db"; do
		read -ra ask <<<"probedex -q $indexes"
		assert_equal "$("${ask[@]}" --type private | grep -c '^struct')" 3
		assert_equal "$("${ask[@]}" -m three --type private | grep -oE 'own;|inode;')" 'own;'
		assert_equal "$("${ask[@]}" -m vmlinux --type private | grep -c '^struct')" 2
		assert_equal "$("${ask[@]}" --type file | grep -c '^struct')" 1
	done
}

@test "a name that cannot be shown is explained" {
	refuses 1 'did you mean holder?' query --type hodler
	refuses 1 'did you mean struct file?' query --type 'union file'
	refuses 1 'struct opaque is only declared' query --type opaque
	refuses 1 'int is a base type of size 4' query --type int
	refuses 1 'no module nosuch' query -m nosuch --type file
	refuses 2 "has '->next' where its end should be" query --type 'file->next'
	refuses 2 "where a name such as 'struct sock' should be" query --type struct
	index_types
	refuses 1 'port is a typedef; leave out the word struct' query --type 'struct port'
}
