#!/usr/bin/env bats
# Definitions: points, arguments, names and their limits.
# shellcheck disable=SC2016,SC2154

load fixture

@test "a function's parameters are in the registers of the calling convention" {
	local line='p:probe/vfs_read vfs_read+0 file=%di:x64 buf=%si:x64 count=%dx:x64'
	prints "$line" query -D 'vfs_read file buf count'
	prints "$line" query --definition 'vfs_read $params'
	prints "$line" query -D $' vfs_read@fs/open.c \t $vars '
}

@test "events are named as perf names them" {
	local line offset
	line=$(line_of 'tick();' fs/open.c) offset=$(offset_of clobber 'call.*tick')
	prints "p:probe/clobber_L3 clobber+$offset" query -D clobber:3
	prints "p:probe/clobber clobber+$offset" query -D "fs/open.c:$line"
	prints "p:probe/clobber clobber+$offset" query -D "clobber+$offset"
	prints "p:probe/clobber clobber+$offset" query -D "clobber+$(printf %#x "$offset")"
	prints 'r:probe/clobber__return clobber+0' query -D clobber%return
	prints 'p:probe/mine clobber+0' query -D mine=clobber
	prints 'p:ours/mine clobber+0' query -D ours:mine=clobber
}

@test "event names have 63 characters at most, and shortened ones stay distinct" {
	local name
	name=$(printf 'e%.0s' {1..63})
	prints "p:probe/$name tick+0" query -D "$name=tick"
	refuses 2 'cannot name an event' query -D "${name}e=tick"
	refuses 2 'cannot name an event' query -D 1st=tick
	refuses 2 'cannot name a group' query -D "${name}e:x=tick"
	run -0 query -D 'a_function_*%return'
	assert_equal "$(grep -oE '^r:probe/\w{1,63} ' <<<"$output" | sort -u | wc -l)" 2
}

@test "members, elements and dereferences" {
	fetches 'vfs_read file->position' 'position=+0(%di):s64'
	fetches 'vfs_read file->cb[3]' 'cb=+12(%di):s8'
	fetches 'vfs_read file->next->common.state' 'state=+40(+32(%di)):s16'
	fetches 'vfs_read file->count file->flags' 'count=+44(%di):s32 flags=+44(%di):x32'
	fetches 'vfs_read first=*buf' 'first=+0(%si):s8'
	fetches 'vfs_read ((struct file *)buf)->next' 'next=+32(%si):x64'
	refuses 1 'outside an array of 8' query -D 'vfs_read file->cb[99]'
	refuses 1 'outside an array of 8' query -D 'vfs_read file->cb[8]'
}

@test "types and casts" {
	fetches 'vfs_read buf:string' 'buf_string=+0(%si):string'
	fetches 'vfs_read file->name:string file->cb:string' 'name=+0(+24(%di)):string cb=+9(%di):string'
	fetches 'vfs_read a=buf:ustring b=buf:string@user' 'a=+0(%si):ustring b=+0(%si):ustring'
	fetches 'vfs_read a=buf[1]@user' 'a=+u1(%si):s8'
	fetches 'vfs_write a=flags:u b=flags:x c=file:s d=flags:u8' 'a=%si:u32 b=%si:x32 c=%di:s64 d=%si:u8'
	fetches 'vfs_read a=file->cb:x8[4]' 'a=+9(%di):x8[4]'
	fetches 'vfs_read a=file:symbol b=file:symstr' 'a=%di:symbol b=%di:symstr'
}

@test "the kernel's own forms pass through, and \$retval has the function's type" {
	fetches 'vfs_read a=%di b=@jiffies c=+8(%si):u16 d=$stack0' 'a=%di b=@jiffies c=+8(%si):u16 d=$stack0'
	fetches 'vfs_write%return ret=$retval flags' 'ret=$retval:s32 flags=$arg2:s32'
	refuses 1 'only in a return probe' query -D 'vfs_write $retval'
	refuses 1 'returns void' query -D 'tick%return $retval'
	refuses 1 'no symbol nosuch' query -D 'tick @nosuch'
	refuses 1 'no register' query -D 'tick %x0'
}

@test "argument names are distinct and short enough" {
	local name
	name=$(printf 'a%.0s' {1..32})
	run -0 query -D 'vfs_read file->cb[3] file->cb[4]'
	assert_equal "$(grep -oE '\w+=' <<<"$output" | sort -u | wc -l)" 2
	fetches "vfs_read $name=count" "$name=%dx:x64"
	refuses 1 '32 characters' query -D "vfs_read ${name}a=count"
	refuses 1 'argument name' query -D 'vfs_read a=count a=buf'
	refuses 1 'argument name' query -D 'vfs_read common_pid=count'
}

@test "the kernel's limits on arguments are checked" {
	run -0 query -D "tick $(printf 'a%d=%%di ' {1..128})"
	run -1 query -D "tick $(printf 'a%d=%%di ' {1..129})"
	assert_contains "$output" 128
	refuses 1 '63 characters' query -D "vfs_read file$(printf -- '->next%.0s' {1..13})"
}

@test "a glob gives one event for each function, and an escape ends its meaning" {
	prints $'p:probe/vfs_read vfs_read+0\np:probe/vfs_write vfs_write+0' query -D 'vfs_*'
	prints 'p:probe/vfs_read vfs_read+0' query -D 'vf?_[a-r]*'
	prints 'p:probe/vfs_read vfs_read+0' query -D 'vfs\_read'
	refuses 1 'no function' query -D 'vfs_\*'
}

@test "a lazy pattern ignores spaces" {
	local point line
	line="p:probe/clobber clobber+$(offset_of clobber 'call.*tick')"
	for point in 'clobber;tick*' 'clobber;tick ( ) *' 'fs/open.c;tick()*'; do
		prints "$line" query -s "$SOURCE" -D "$point"
	done
	prints "$(query -s "$SOURCE" -D 'vfs_read;*total=*')" query -s "$SOURCE" -D 'vfs_read;*total = *'
	refuses 1 'no line of' query -s "$SOURCE" -D 'clobber;nothing*'
	refuses 1 'with -s' query -D 'clobber;tick*'
}

@test "a line without code names the nearest, and an odd offset is doubted" {
	refuses 1 'vfs_read:2 and vfs_read:4' query -D vfs_read:3
	says 'may be inside an instruction' query -D "clobber+$(($(offset_of clobber 'call.*tick') + 1))"
	refuses 1 "past the function's end" query -D vfs_read+9999
}

@test "a file is matched by whole components" {
	refuses 1 'fs/open.c, net/open.c' query -D open.c:14
	assert_lacks "$stderr" fsopen
	refuses 1 'no source file' query -D s/open.c:14
	refuses 1 'but in fs/open.c' query -D vfs_read@net/open.c
}

@test "an unknown name gets the nearest ones" {
	refuses 1 'did you mean vfs_read' query -D vfs_raed
	refuses 1 'did you mean count' query -D 'vfs_read cuont'
	refuses 1 'did you mean name' query -D 'vfs_read file->nmae'
	refuses 1 'did you mean common.state' query -D 'vfs_read file->state'
	refuses 1 'fsopen.c' query -D lib/fsopne.c:5
}

@test "--no-inlines and --max-probes" {
	run -0 query -D both
	assert_equal "${#lines[@]}" 2
	prints 'p:probe/both both+0' query --no-inlines -D both
	refuses 1 'only inlined' query --no-inlines -D account
	refuses 1 '2 sites' query --max-probes 1 -D account
	assert_contains "$stderr" --max-probes=2
	run -0 query --max-probes=2 -D account
}

@test "--missing fills, skips or refuses" {
	says 'missing at 1 of 2 sites' query -D 'account amount'
	assert_equal "${lines[0]#* * }" 'amount=%di:s64 missing=\0:x32'
	assert_equal "${lines[1]#* * }" 'amount=\0xdeade12d:s64 missing=\0x1:x32'
	fetches 'account amount' 'amount=%di:s64' --missing=skip
	refuses 1 'missing at 1 of 2 sites' query --missing=error -D 'account amount'
	run -0 query -q -D 'account amount'
	assert_lacks "$output" warning
}

@test "-P with -n prints its lines and needs no kernel" {
	prints 'p:g/n vfs_read+0 count=%dx:x64' query -n -P 'p:g/n vfs_read count'
	prints 'r:probe/n vfs_read+0' query -n -P 'r:n vfs_read@fs/open.c'
	prints "p:probe/n clobber+$(offset_of clobber 'call.*tick')" \
		query -n -P "p:n @fs/open.c:$(line_of 'tick();' fs/open.c)"
	refuses 2 '-P takes' query -n -P vfs_read
}

@test "what only perf does is refused in one line" {
	local words
	for words in '-x /bin/true -D main' '--cache -D tick' '-D %sdt_libc:setjmp' '-D sdt_libc:setjmp' '-k vmlinux -D tick'; do
		# shellcheck disable=SC2086
		run ! --separate-stderr query $words
		assert_equal "$output" ''
		assert_equal "${#stderr_lines[@]}" 1
	done
	refuses 1 KASLR query -D "0x$(address_of tick)"
}

@test "bad syntax and bad usage have status 2" {
	local definition
	for definition in '' tick: tick+ tick@ 'tick;' tick%ret tick:1%return =tick 'vfs_read file->' \
		'vfs_read buf[' 'vfs_read (file' 'vfs_read a=' 'vfs_read count:float' 'vfs_read a=$vars'; do
		refuses 2 probedex: query -D "$definition"
	done
	refuses 2 'give a definition or a command' query
	refuses 2 'unknown option' query --nonsense
	refuses 2 'cannot be combined' query -D tick -V tick
	refuses 2 --max-probes query --max-probes 0 -D tick
	refuses 2 --missing query --missing=guess -D tick
	refuses 2 -j probedex-index -j 0 -o out.db "$VMLINUX"
	refuses 2 -o probedex-index -o '' "$VMLINUX"
}

@test "one bad definition leaves stdout empty" {
	refuses 1 nosuch query -D tick -D nosuch
	refuses 1 nosuch query -V tick -V nosuch
}

@test "output that cannot be written is a failure" {
	run ! bash -c 'probedex -i "$INDEX" -D tick >/dev/full'
}

@test "--help and --version need no index" {
	local program
	for program in probedex probedex-index; do
		run -0 --separate-stderr "$program" --help
		assert_contains "$output" "Usage: $program"
		run -0 --separate-stderr "$program" --version
		[[ $output =~ ^$program\ [0-9]+\.[0-9]+ ]]
	done
}

@test "--batch takes comments, blank lines, CRLF, a BOM and no last newline" {
	printf '\xef\xbb\xbftick\r\n# a comment\r\n\r\n  \t\r\n  # another\nvfs_read count' >list
	prints "$(query -D tick -D 'vfs_read count')" query --batch list
	prints "$(query -D tick -D 'vfs_read count')" query --batch - <list
	prints '' query --batch /dev/null
}

@test "--batch does not lose lines that end in a bare CR to a comment" {
	printf '# a comment\rtick\r' >list
	run --separate-stderr query --batch list
	[ "$status" -ne 0 ] || assert_equal "$output" 'p:probe/tick tick+0'
}

@test "--batch reports a bad line by its number and goes on" {
	printf 'tick\n\nnosuch\ntick:\ntick\0 x\nclobber\n' >list
	run ! --separate-stderr query --batch list
	assert_equal "$output" $'p:probe/tick tick+0\np:probe/clobber clobber+0'
	assert_equal "$(grep -oE '(line |:)[0-9]+:' <<<"$stderr" | tr -dc 0-9)" 345
	run ! query --batch absent
	assert_contains "$output" absent
	run ! query --batch .
}

@test "--batch answers each line before it reads the next" {
	local name answer
	mkfifo questions answers
	query --batch - <questions >answers 3>&- &
	exec 7>questions 8<answers
	for name in tick clobber; do
		echo "$name" >&7
		read -r -t 5 answer <&8
		assert_equal "$answer" "p:probe/$name $name+0"
	done
	exec 7>&-
	wait $!
}
