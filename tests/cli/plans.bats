#!/usr/bin/env bats
# What the tracefs engine plans for the kernel, and what it refuses to.
# shellcheck disable=SC2016,SC2154

load fixture

plan() {
	query --trace -n --engine tracefs "$@"
}

# Indexes a function whose five structs have 30 members each, and one that has little to show.
index_structs() {
	cat >structs.c <<-END
		struct wide { long $(seq -s, -f m%g 30); };
		long five(struct wide *a, struct wide *b, struct wide *c, struct wide *d, struct wide *e)
		{ return a->m1 + b->m1 + c->m1 + d->m1 + e->m1; }
		long one(long n) { return n; }
	END
	link_kernel vmlinux init.c "$PWD/structs.c"
	reindex -q vmlinux
}

# The kinds of the fields of the first line, in order, with T for a text and N for a number.
kinds() {
	head -n 1 | cut -d' ' -f3- | tr ' ' '\n' | sed -E 's/.*(:string|:symstr|\$comm)$/T/; t; s/.*/N/' | uniq | xargs
}

@test "a filter that stops short is a syntax error" {
	local filter
	for filter in '(count > 5 &&' '(count > 5' 'count > 5 &&' 'count > 5)' 'count >' '|| count > 5' '!' '()'; do
		refuses 2 probedex: plan -a 'vfs_read count' --where "$filter"
	done
	says '' plan -a 'vfs_read count' --where '(count > 5 && count < 9)'
}

@test "each --where is whole by itself" {
	refuses 2 "'count > 1) || (count'" plan -a 'vfs_read count' --where 'count > 1) || (count' --where 'count < 9'
	refuses 2 "'count) || (count'" plan -a 'vfs_read count' --where 'count' --where 'count < 9' --where 'count) || (count'
	refuses 2 'the closing quote' plan -a 'vfs_read count' --where 'comm == "a' --where 'b"'
	says '' plan -a 'vfs_read count' --where 'count == 1 || count == 9' --where 'count < 9'
	assert_contains "$output" '(__where0 == 1 || __where1 == 9) && __where2 < 9'
}

@test "--missing rules a struct that there is no room for" {
	local five='five *a *b *c *d *e'
	index_structs
	says '*e shows as ?' plan -a "$five"
	assert_contains "$output" ' five+0 '
	refuses 1 '*e cannot be shown' plan --missing=error -a "$five" -a 'one n'
	says 'a site is skipped' plan --missing=skip -a "$five" -a 'one n'
	assert_equal "$(cut -d' ' -f2 <<<"$output")" one+0
	refuses 1 'no site can show all its arguments' plan --missing=skip -a "$five"
	says '' query --trace -n --missing=error -a "$five"
	assert_contains "$output" 'a BPF program'
}

@test "a filter's fields never take a line past the kernel's 128" {
	local filter='x == 0' count accepted=0
	index_structs
	for count in $(seq 24); do
		filter+=" || x == $count"
		run --separate-stderr plan -q -a 'five *a *b *c *d x=e->m1' --where "$filter"
		if [ "$status" = 0 ]; then
			[ "$(wc -w <<<"${lines[0]}")" -le 130 ]
			accepted=$count
		else
			assert_contains "$stderr" "the kernel's 128 fields"
		fi
	done
	((accepted > 8 && accepted < 24))
}

@test ":symbol has one answer from -D, --trace and --where" {
	local narrow='vfs_read f=file->flags:symbol' whole='vfs_read f=file->position:symbol'
	local why='unsigned int does not have the 64 bits of symbol'
	refuses 1 "$why" query -D "$narrow"
	refuses 1 "$why" plan -a "$narrow"
	refuses 1 "$why" plan -a "$narrow" --where 'f == 1'
	fetches "$whole" 'f=+0(%di):symbol'
	says '' plan -a "$whole"
	says '' plan -a "$whole" --where 'f == 1'
}

@test "texts come first, where a nested read that faults cannot harm them" {
	assert_equal "$(plan -a 'vfs_read count file->next->position' | kinds)" 'T N'
}

@test "a string comes after the task's name, whose room it could take" {
	assert_equal "$(plan -a 'vfs_read file->name:string' | head -n 1 | grep -o '__task\|:string\|__end' | xargs)" '__task :string __end'
}

@test "the lines at one address have one BPF program" {
	assert_equal "$(query --trace -n -a 'a=vfs_read count' -a 'b=vfs_read:1 count file->position' | grep -c ^p)" 1
}

@test "\$entry refuses an array, and text that would be read at the return" {
	refuses 1 'an array cannot be saved' query --trace -n 'vfs_read%return $entry(file->cb)'
	refuses 1 'an array cannot be saved' query --trace -n 'vfs_read%return if $entry(file->cb) == "a"'
	refuses 1 'saves only the address' query --trace -n 'vfs_read%return $entry(file->name):string'
	refuses 1 'write (char *)$entry(buf)' query --trace -n 'vfs_read%return if $entry(buf) == "a"'
	refuses 1 'saves only the address' query --trace -n 'vfs_read%return was=$entry(buf) if was == "a"'
	says '' query --trace -n 'vfs_read%return $entry(buf) if (char *)$entry(buf) == "a"'
	run -0 query --trace -n 'vfs_read%return $entry(file->cb[0]) $entry(file->next)'
	assert_lacks "$output" warning
}

@test "an operator between blanks is told about parentheses" {
	refuses 2 "'/' stands alone; put its expression in parentheses" plan -a 'vfs_read count / 1024'
	refuses 2 "or a filter after 'if'" plan -a 'vfs_read count >= 5'
}

@test "only a pointer's refusal offers what it points to" {
	refuses 1 'what it points to can be fetched' query -D 'vfs_read file+1'
	refuses 1 'cannot do arithmetic; --trace can show it' query -D 'vfs_read count+1'
}

# index_usercopy CONDITION: a kernel whose check of user copies looks for an area on that condition.
index_usercopy() {
	cat >usercopy.c <<-END
		extern volatile long sink;
		static inline int pagefault_disabled(void) { return sink; }
		static inline void check_heap_object(long at) { if ($1) { long area = sink + at; sink = area; } }
		void __check_object_size(long at) { check_heap_object(at); }
	END
	link_kernel vmlinux "${UNITS[@]}" "$PWD/usercopy.c"
	reindex -q vmlinux
}

@test "BPF is not used on a kernel that takes a lock in its reads of user memory" {
	index_usercopy 'at > 5'
	refuses 1 'can deadlock' query --trace -n --engine bpf tick
	says '' plan tick
	index_usercopy 'at > 5 && !pagefault_disabled()'
	says '' query --trace -n --engine bpf tick
}
