#!/usr/bin/env bats
# libprobedex, through the programs of tests/library.
# shellcheck disable=SC2016

load fixture

ask() {
	"$BUILD/tests/library/ask" "$@"
}

QUESTIONS=('resolve account $params' 'resolve vfs_* file->mode' 'values vfs_read $vars file->name:string jiffies'
	'variables lib/fsopen.c:5' 'resolve vfs_raed' 'resolve two:helper' 'symbolize charge+1' 'types struct file' info)

@test "it resolves as the command does, with the codes of the JSON" {
	for definition in 'vfs_read count file->common.state' 'account amount' 'g:e=tick%return' 'two:two_xmit $params' '*_show'; do
		query -D "$definition" >lines 2>warnings
		prints "$(sed 's/^probedex: //' lines warnings)" ask "resolve $definition"
	done
	for definition in nosuch helper 'account%return' tick:x 'vfs_read nosuch' 'vfs_read (count + 1)'; do
		run -1 ask "resolve $definition"
		assert_equal "$output" "$(query --json -D "$definition" 2>/dev/null | jq -r '"\(.code): \(.message)"')"
	done
	MODULE=two prints "$(query -m two -D helper)" ask 'resolve helper'
	prints "$(query -D tick)" ask <<<$'resolve \xef\xbb\xbf  tick \r'
}

# The offsets are those of struct file in the fixture's kernel.h, and the registers the ABI's.
@test "a value is a base, reads and bits" {
	prints 'vfs_read+0
	count|long unsigned int|dx|u64 of 8 bytes from 0
	mode|unsigned int|di[8]|u3 of 4 bytes from 1
	state|short int|di[32][40]|s16 of 2 bytes from 0
	name|char*|di[24][0] string|u8 of 1 bytes from 0
	cb|char[]|di[9] times 8|s8 of 1 bytes from 0
	buf_ustring|char*|si[user 0] string|u8 of 1 bytes from 0
	jiffies|long unsigned int|jiffies[0]|u64 of 8 bytes from 0' \
		ask 'values vfs_read count file->mode file->next->common.state file->name:string file->cb buf:ustring jiffies'
	prints $'vfs_read+0 return\n\targ1|long int|retval|s64 of 8 bytes from 0' ask 'values vfs_read%return $retval'
}

@test "the kernel's own forms are data too" {
	prints 'vfs_read+0
	a||ax|u64 of 8 bytes from 0
	b||stack3|u64 of 8 bytes from 0
	c||comm string|u8 of 1 bytes from 0
	d||si[8][user -4]|s16 of 2 bytes from 0
	e||jiffies[8]|u64 of 8 bytes from 0
	f||4096[0]|u8 of 1 bytes from 0
	g||di[0] of a user times 2 string|u64 of 8 bytes from 0
	h||\"hi" string|u8 of 1 bytes from 0
	i||di[0]|u2 of 4 bytes from 5
warning: @0x1000 is a fixed address, and KASLR moves the kernel at each boot; name a symbol' \
		ask 'values vfs_read a=%ax b=$stack3 c=$comm d=-u4(+8(%si)):s16 e=@jiffies+8 f=@0x1000:u8 g=+0(%di):ustring[2] h=\"hi" i=+0(%di):b2@5/32'
}

@test "it answers each definition that a release was asked, as the command does" {
	sed -n "s/^\$ probedex .*-D '\([^']*\)'$/\1/p" "$TOP"/tests/released/*/transcripts/*.txt | grep -v '#' >definitions
	[ "$(wc -l <definitions)" -gt 300 ]
	sed 's/^/resolve /' definitions | ask >answers
	assert_equal "$(grep '^[pr][0-9]*:' answers)" "$(query -q --max-probes 100000 --batch definitions 2>/dev/null)"
}

@test "variables come with their locations, or with the reason for having none" {
	run -0 ask 'variables vfs_write'
	assert_contains "$output" $'\tparameter flags|int|si|s32 of 4 bytes from 0'
	assert_contains "$output" $'\tfolded|int|1|s32'
	run -0 ask 'variables account'
	assert_contains "$output" $'charge+0\n\tparameter amount|long int|di|s64'
	[[ $output =~ charge_product\+[0-9]+.*amount\|long\ int\|amount\ [a-z] ]]
	[[ $(ask 'values account amount') =~ charge_product\+[0-9]+.*amount\|long\ int\|amount\ [a-z] ]]
}

@test "every address has addr2line's frames, and the command's" {
	need llvm-addr2line
	objdump -d -j .text "$VMLINUX" | sed -n 's/^\(ffff[0-9a-f]*\):\t.*\t.*/\1/p' >addresses
	sed 's/^/symbolize /' addresses | ask >ours
	assert_equal "$(cat ours)" "$(query --addr - <addresses)"
	assert_equal "$(sed -n 's/^\t\(.*\) at .*:\([1-9][0-9]*\).*/\1 \2/p' ours)" \
		"$(sed 's/^/0x/' addresses | llvm-addr2line -fie "$VMLINUX" | paste - - | sed -n 's/^\([a-z][^.\t]*\).*\t.*\.[ch]:\([1-9][0-9]*\).*/\1 \2/p')"
	prints "$(query --return --addr charge+6)" ask 'return charge+6'
	MODULE=two prints "$(query -m two --addr 1)" ask 'symbolize 1'
	run -1 ask 'symbolize 1'
	assert_contains "$output" 'not_found: no symbol is at 0x1'
}

@test "a type has the layout that C gives it" {
	prints 'struct file|48
 position|long int|0:0|8|0
 ready|unsigned int|64:1|4|0
 mode|unsigned int|65:3|4|0
 cb|char[8]|72:0|8|0
 name|const char *|192:0|8|0
 next|struct file *|256:0|8|0
 common|struct common|320:0|2|0
 |union {...}|352:0|4|0
  union |4
   count|int|352:0|4|0
   flags|unsigned int|352:0|4|0' ask 'types file'
}

@test "it opens by path, by build id and for the running kernel" {
	boot_mock "$VMLINUX"
	INDEX=absent run -1 ask 'resolve tick'
	assert_contains "$output" 'no_index: cannot open the index absent'
	INDEX=$VMLINUX run -1 ask 'resolve tick'
	assert_contains "$output" bad_index:
	export PROBEDEX_PATH=$PWD/found.db
	install -m 644 "$INDEX" found.db
	unset INDEX
	prints "$RELEASE $(build_id "$VMLINUX") x86_64 8 0" ask info
	rm sys/kernel/notes
	run -1 ask 'resolve tick'
	BUILD_ID=" $(build_id "$VMLINUX" | tr a-f A-F)" prints 'p:probe/tick tick+0' ask 'resolve tick'
	BUILD_ID=abcd run -1 ask 'resolve tick'
	assert_contains "$output" 'no_index: no index of the build abcd'
	BUILD_ID=xyz run -1 ask 'resolve tick'
	assert_contains "$output" usage:
}

@test "answers do not depend on what the cache keeps" {
	once=$(for question in "${QUESTIONS[@]}"; do ask "$question" || true; done)
	for bytes in 0 1 30000; do
		assert_equal "$(yes "$(printf '%s\n' "${QUESTIONS[@]}")" | head -n $((20 * ${#QUESTIONS[@]})) | CACHE_BYTES=$bytes ask)" \
			"$(for _ in {1..20}; do echo "$once"; done)"
	done
}

@test "options of any size, and odd arguments" {
	"$BUILD/tests/library/contract" "$INDEX"
}

@test "without file descriptors, it says so and recovers" {
	boot_mock "$VMLINUX"
	mkdir indexes
	install -m 644 "$INDEX" indexes/
	PROBEDEX_PATH=$PWD/indexes "$BUILD/tests/library/contract" --without-files "$INDEX"
}

@test "any allocation may fail" {
	boot_mock "$VMLINUX"
	nm -n "$VMLINUX" >proc/kallsyms
	"$BUILD/tests/library/exhaust" "${QUESTIONS[@]}" "live $(address_of charge)"
	mkdir indexes
	install -m 644 "$INDEX" indexes/
	unset INDEX
	FOR_GOOD=1 PROBEDEX_PATH=$PWD/indexes "$BUILD/tests/library/exhaust" "${QUESTIONS[0]}"
}

@test "it exports its header's functions alone, and imports nothing that changes the process" {
	declared=$(grep -oE '\bprobedex_[a-z_]+\(' "$TOP/query/library/probedex.h" | tr -d '(' | sort -u)
	assert_equal "$(nm -D --defined-only "$BUILD/libprobedex.so" | sed -n 's/.* [B-Z] //p')" "${declared//$'\n'/$'@@PROBEDEX_1.0\n'}@@PROBEDEX_1.0"
	assert_equal "$(nm -g --defined-only "$BUILD/libprobedex.a" | awk 'NF == 3 && $3 !~ /^__odr/ { print $3 }')" "$declared"
	assert_equal "$(readelf -d "$BUILD/libprobedex.so" | sed -n 's/.*NEEDED.*\[\(lib[a-z0-9]*\).*/\1/p' | grep -vE 'lib(c|.*san)$' | sort | xargs)" 'libsqlite3 libzstd'
	assert_equal "$(nm -Du "$BUILD/libprobedex.so" | grep -wE '_?exit|signal|sig[a-z]*(action|mask)|std(out|err)|f?printf|puts|set(locale|env|rlimit.*)|umask|chdir|sqlite3_(config|.*heap_limit.*|auto_extension|shutdown)')" ''
}
