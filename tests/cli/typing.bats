#!/usr/bin/env bats
# Points, paths and files as people type and paste them.
# shellcheck disable=SC2016,SC2154

load fixture

# means PLAIN TYPED...: each gives the lines of the plain definition.
means() {
	local typed
	for typed in "${@:2}"; do
		prints "$(query -D "$1")" query -D "$typed"
	done
}

@test "other tools' spellings of a point work" {
	means vfs_read kprobe:vfs_read k:vfs_read
	means 'vfs_read count' 'kprobe:vfs_read count'
	means vfs_read%return kretprobe:vfs_read vfs_read:return 'vfs_read %return'
	means 'vfs_read%return retval=$retval' 'vfs_read%return retval' 'kretprobe:vfs_read retval'
	refuses 1 'no tracepoint sched:sched_switch' query -D tracepoint:sched:sched_switch
	refuses 2 'more than one of' query -D kretprobe:vfs_read+4
}

@test "a position from a compiler or from grep works" {
	line=$(line_of 'consume(count)' fs/open.c)
	means "fs/open.c:$line" "fs/open.c:$line:" "fs/open.c:$line:5" "fs/open.c:$line:5:"
}

@test "a module may be named as the kernel names it" {
	expected=$(query -m two -D helper)
	prints "$expected" query -D two:helper
	prints "$expected" query -D 'helper+0x0 [two]'
	refuses 2 'no module three' query -D three:helper
}

@test "a function's first line is its entry, at every copy" {
	for function in vfs_read:fs/open.c vfs_write:fs/open.c account:lib/fsopen.c both:lib/fsopen.c; do
		line=$(grep -nm1 " ${function%:*}(.*[^;]\$" "$SOURCE/${function#*:}" | cut -d: -f1)
		means "${function%:*}" "${function#*:}:$line"
	done
}

@test "a path loses the directory of a tree, but no directory in the tree" {
	line=$(line_of 'consume(count)' fs/open.c)
	for prefix in ./ a/ /usr/src/linux/ /var/lib/ci/job/ /home/u/arch/linux-6.12/ /lib/modules/6.12/build/; do
		means "fs/open.c:$line" "${prefix}fs/open.c:$line"
	done
	for prefix in arch/arm64/ a/arch/arm64/ /usr/src/linux/arch/arm64/ tools/ drivers/staging/x/ lib/; do
		refuses 1 'did you mean' query -D "${prefix}fs/open.c:$line"
		refuses 1 'but in fs/open.c' query -D "vfs_read@${prefix}fs/open.c"
	done
}

@test "an option may come between a command and its point" {
	prints "$(query --trace -V account)" query -V --trace account
	prints "$(query -D tick)" query -D -q tick
	refuses 2 '--vars needs a value' query -V --trace
}

@test "typeset quotes, spaces and dashes are named" {
	refuses 2 'U+201C is a curly quote' query --trace -n vfs_read --where $'comm == \xe2\x80\x9cwl\xe2\x80\x9d'
	refuses 2 'U+2212 is a minus' query --trace -n 'vfs_write flags' --where $'flags == \xe2\x88\x921'
	refuses 1 'U+00A0 is a no-break space' query -D $'vfs_read\xc2\xa0count'
	refuses 2 'U+2013 is an en dash' query -D $'vfs_read file\xe2\x80\x93>count'
	refuses 2 'U+2014 is an em dash' query -D tick $'\xe2\x80\x94json'
	refuses 2 'U+2018 is a curly quote' query -F $'\xe2\x80\x98vfs_*\xe2\x80\x99'
	refuses 2 'U+2018' query --sql $'SELECT * FROM lines WHERE file = \xe2\x80\x98x\xe2\x80\x99'

	# Within plain quotes they are text to match.
	run -0 query --trace -n vfs_read --where $'comm == "a\xe2\x80\x93b"'
}

@test "a file of definitions may be UTF-16" {
	need iconv
	printf '\xef\xbb\xbf# caf\xc3\xa9\r\ntick\r\nvfs_read count\r\n' >plain
	for encoding in UTF-16LE UTF-16BE; do
		iconv -f UTF-8 -t "$encoding" plain >saved
		prints "$(query -D tick -D 'vfs_read count')" query --batch saved
	done
}

@test "-F says why it lists nothing" {
	says 'functions of the module two; list them with -m two' query -F 'two_*'
	assert_equal "$output" ''
	says 'only inlined' query -F account
	assert_equal "$output" ''
}

@test "a pattern warns of the lines that it matches and that have no code" {
	says "1 of the 2 lines that match has no code" query -s "$SOURCE" -D 'fs/open.c;*last_ino*'
	assert_contains "$stderr" "line $(line_of 'int last_ino' fs/open.c)"
	says '' query -s "$SOURCE" -D 'vfs_read;*consume*'
	assert_equal "$stderr" ''
}

@test "in a file, a # in quotes starts no comment, and a NUL in a filter is refused" {
	cat >definitions <<-'END'
		a=vfs_read buf if buf == "a #1" # not "this"
		b=vfs_read buf if buf[0] == '"' # nor "this"
	END
	run -0 query --trace -n --engine bpf --add-from definitions
	assert_equal "$(grep filter <<<"$output")" $'# filter: buf == "a #1"\n# filter: buf[0] == \'"\''
	printf 'vfs_read if comm == dd\0\n' >definitions
	refuses 2 'has a NUL or DEL character' query --trace -n --add-from definitions
}

@test "long options are spelled out" {
	refuses 2 'unknown option --mi; spell it out, as --min or --missing' query --mi 3 -D tick
	refuses 2 'write --max-probes' query --trace -n --max 3 -a tick
	for words in '--max-pro 3' --max-pro=3 --max-pro --verb --verb=1 --fun=tick; do
		# shellcheck disable=SC2086
		refuses 2 'spell it out' query -D tick $words
	done
	refuses 2 'unknown option --nosuch' query --nosuch
	refuses 2 'unknown option -z' query --verbose -zq
	refuses 2 '--quiet takes no value' query --quiet=1 -D tick
	refuses 2 '--max-probes needs a value' query -D tick --max-probes
	prints 'p:probe/tick tick+0' query --max-probes 3 --max-probes=3 --definition tick
	refuses 2 'spell it out, as --output' probedex-index --out index "$VMLINUX"
	refuses 2 'spell it out' "$TOP/scripts/package/probedex-package" --out . "$VMLINUX"
}

@test "what a command would pass over is refused" {
	refuses 2 'without arguments or a filter' query -V 'vfs_read if nosuch > 1'
	refuses 2 'take one filter' query --funcs=tick --funcs=consume
	refuses 2 'take one filter' query --list=a --list=b
	refuses 2 'may be given once' query --complete function=t --complete module=t
	refuses 2 'may be given once' query --decode=a --decode=b
	refuses 2 "both 'net_one' and 'two'" query -m net_one -D helper -m two -D receive
	refuses 2 'give it once' query --trace -n tick --cgroup a --cgroup b
	refuses 2 'give it once' query --trace tick -o a -o b
	refuses 2 'give it once' query -F --filter tick --filter consume
	prints "$(query -m two -D helper -D receive)" query -m two -D helper -m two -D receive
}

@test "what probedex does not do is named, with the tool that does it" {
	for point in uprobe:/bin/sh:main uretprobe:./a.out:main u:/bin/sh:main usdt:/bin/sh:a:b; do
		refuses 2 'probes only the kernel; for a user program, use bpftrace' query -D "$point"
	done
	refuses 2 'no timers' query -D profile:hz:99
	refuses 1 'no function interval' query -D interval:3

	cp "$VMLINUX" vmcore
	overwrite vmcore 16 '\x04' # ET_CORE
	printf 'KDUMP   %100s' '' >compressed
	for dump in vmcore compressed; do
		refuses 1 'is a memory dump' probedex -k $dump -D tick
		assert_contains "$stderr" 'probedex --decode'
		refuses 3 'is a memory dump' probedex -i $dump -D tick
	done
	refuses 1 'is a memory dump' probedex-index -o index vmcore
}

@test "a macro's name leads to the function and the tracepoint behind it" {
	cat >slab.c <<-'END'
		const char str__kmem__trace_system_name[] = "kmem";
		int __traceiter_kmalloc(void *data) { return !data; }
		int __kmalloc_noprof(int size) { return size + 1; }
		int __alloc(int size) { return size + 2; }
		int d_alloc(int size) { return size + 3; }
		int kcalloc(int size) { return size + 4; }
		int __x64_sys_openat(int fd) { return fd + 5; }
	END
	link_kernel vmlinux "${UNITS[@]}" "$PWD/slab.c"
	reindex -q vmlinux
	refuses 1 'the tracepoint kmem:kmalloc; did you mean __kmalloc_noprof, ' query -D kmalloc
	refuses 1 'did you mean __x64_sys_openat' query -D openat
}

@test "a usage error names the options that are at fault" {
	refuses 2 '--add and --vars cannot be combined' query -a tick --trace -V tick
	refuses 2 '--add and --watch cannot be combined' query -a tick --trace --watch jiffies
	refuses 2 '--from goes with one of --trace' query --from tick --to tick%return
	refuses 2 '--from goes with one of --trace' query --from tick --to tick%return -- true
	refuses 2 '--by goes with one of --trace' query -a tick --by comm -- true
	refuses 2 '--dry-run and --why cannot be combined' query --why -n -- true
}

@test "--format json gives a usage error as an object" {
	run -2 --separate-stderr query --trace --format json
	assert_contains "$output" '"code":"usage"'
}

@test "--step takes the default of --missing, and no other" {
	run -0 query -n --step vfs_read --missing fill
	refuses 2 'takes no --missing' query -n --step vfs_read --missing skip
}

@test "two points that come after other options are not joined" {
	run ! query -D -q vfs_read -D -q count
}

@test "a file's name is not taken for typeset text" {
	cp "$INDEX" $'a\xe2\x80\x93b.db'
	refuses 1 'no function nosuch' probedex -i $'a\xe2\x80\x93b.db' -D nosuch
	assert_lacks "$stderr" 'en dash'
}

@test "--batch goes on after a file that it cannot read" {
	echo tick >definitions
	run -1 --separate-stderr query --batch absent --batch definitions
	assert_contains "$stderr" 'cannot open absent'
	assert_equal "$output" 'p:probe/tick tick+0'
}

@test "-l lists what passes both its pattern and --filter" {
	boot_mock "$VMLINUX"
	mkdir -p sys/kernel/tracing
	touch sys/kernel/tracing/tracing_on
	printf 'p:probe/%s tick+0\n' ab ac bc >sys/kernel/tracing/kprobe_events
	assert_equal "$(query -l 'a*' --filter '*c' | awk '{ print $1 }')" probe:ac
}
