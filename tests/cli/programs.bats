#!/usr/bin/env bats
# What other programs use: --json, --sql, completion, and the offline side of --trace.
# shellcheck disable=SC2016,SC2154

load fixture

# picks FILTER EXPECTED ARGUMENT...
picks() {
	assert_equal "$(query --json "${@:3}" | jq -c "$1")" "$2"
}

selects() {
	prints "$2" query --sql "$1"
}

@test "a site has its symbol, source, inline chain and variables" {
	picks 'select(.symbol == "charge") | [.kind, .offset, .module, .function, .file, .line, .inline_chain, .variables]' \
		"[\"site\",0,\"vmlinux\",\"account\",\"lib/fsopen.c\",$(line_of 'void account' lib/fsopen.c),[{\"function\":\"charge\",\"file\":\"lib/fsopen.c\",\"line\":$(
			line_of 'account(bytes)' lib/fsopen.c)}],[{\"name\":\"amount\",\"type\":\"long int\",\"location\":\"%di\",\"format\":\"s64\",\"global\":false}]]" \
		-V account
	picks '[.kind, .module, .place, .variables[0].location, .definition]' \
		'["probe","two","two:two_xmit+0","%si","p:probe/two_xmit two:two_xmit+0 length=%si:s32"]' -D 'two_xmit length'
	picks '[.symbol, .place]' "[\"type_show\",\"$(from_stext "$(address_of type_show | head -n 1)")\"]" -D type_show@fs/open.c
}

@test "every other query has its objects" {
	picks 'select(.number == 4) | [.kind, .line, .probeable, .text]' \
		"[\"line\",$(line_of 'consume(count)' fs/open.c),true,\"\\tconsume(count);\"]" -s "$SOURCE" -L vfs_read
	picks . '{"kind":"function","name":"tick","module":"vmlinux"}' -F tick
	picks '[.kind, .symbol, .offset, .file]' '["address","tick",1,"init.c"]' --addr tick+1
	picks '[.kind, .release, .build_id, .modules]' "[\"info\",\"$RELEASE\",\"$(build_id "$VMLINUX")\",2]" --info
	picks .kind '"checked"' --check
	picks .columns '{"a":1,"b":"x\n\\xff","c":null,"c_1":0.5}' --sql "SELECT 1 a, 'x' || char(10) || x'ff' b, NULL c, 0.5 c"
}

@test "errors have codes, and keep their status" {
	while read -r code expected arguments; do
		# shellcheck disable=SC2086
		run --separate-stderr query $arguments --json
		assert_equal "$(jq -r '.kind + " " + .code' <<<"$output") $status" "error $code $expected"
		assert_contains "$stderr" "$(jq -r .message <<<"$output")"
	done <<'END'
not_found 1 -D nosuch
ambiguous 1 -D helper
unprobeable 1 -D account%return
syntax 2 -D tick:1x
usage 2 --nonsense
no_index 3 -i absent -D tick
wrong_kernel 3 tick
END
}

@test "--batch --json ends each line's answer" {
	printf 'tick\n\nnosuch\nboth%%return\n' >lines
	picks '[.kind, .input_line, .ok]' '["probe",null,null]
["done",1,true]
["error",3,null]
["done",3,false]
["warning",4,null]
["probe",null,null]
["done",4,true]' --batch lines
}

@test "the tables agree with the source and with binutils" {
	selects "SELECT printf('%x', address), file, line FROM subprograms WHERE name = 'vfs_read'" \
		"$(address_of vfs_read)"$'\tfs/open.c\t'"$(line_of 'long vfs_read' fs/open.c)"
	selects "SELECT caller FROM inline_instances WHERE name = 'account' ORDER BY 1" $'charge\ncharge_product'
	selects "SELECT count(*) FROM inline_instances WHERE module = 'vmlinux'" "$(readelf -wi "$VMLINUX" | grep -c DW_TAG_inlined_subroutine)"
	selects "SELECT DISTINCT line, printf('0x%x', address) FROM lines WHERE file = 'init.c' ORDER BY 2, 1" \
		"$(objdump -WL "$VMLINUX" | awk '$1 == "init.c" && $2 ~ /^[0-9]+$/ { print $2 "\t" $3 }' | sort -k2,2 -k1,1n -u)"
	selects "SELECT name, type, kind FROM variables WHERE function = 'vfs_write'" \
		$'file\tstruct file*\tparameter\nflags\tint\tparameter\nfolded\tint\tlocal'
	selects "SELECT expression FROM variable_locations WHERE name = 'jiffies'" "addr 0x$(address_of jiffies)"
	selects "SELECT l.expression FROM variables v JOIN variable_locations l USING (subprogram_id, scope, position)
		WHERE v.function = 'vfs_write' AND v.name = 'flags' LIMIT 1" reg4
}

@test "an equality uses the index, and gives what a scan gives" {
	assert_contains "$(query --sql "EXPLAIN QUERY PLAN SELECT count(*) FROM inline_instances WHERE name = 'account'")" :name
	for condition in "inline_instances WHERE @name = 'receive'" "inline_instances WHERE @caller = 'charge' OR @name = 'account'" \
		"lines WHERE @subprogram IN ('tick', 'helper')" "variables WHERE @module = 'two'" "variable_locations WHERE @function = 'both'" \
		"subprograms WHERE @name = 'TICK' COLLATE NOCASE" "lines WHERE @subprogram_id = 3"; do
		scanned=$(query --sql "SELECT * FROM ${condition//@/+}" | sort)
		[ "$scanned" ]
		assert_equal "$(query --sql "SELECT * FROM ${condition//@/}" | sort)" "$scanned"
	done
	selects 'SELECT count(*) FROM lines WHERE subprogram_id IN (-1, 99999, NULL)' 0
}

@test "SQL only reads" {
	for sql in "ATTACH 'made' AS other" "VACUUM INTO 'made'" 'DROP TABLE lines' 'CREATE TABLE t(a)' 'PRAGMA journal_mode = OFF'; do
		refuses 1 read-only query --sql "$sql"
	done
	[ ! -e made ]
	refuses 2 'no such column' query --sql 'SELECT 1; SELECT nosuch FROM lines'
	refuses 2 SELECT query --sql ' '
}

# completes EXPECTED WORD...: the last word is being typed, perhaps after an opening quote.
completes() {
	# shellcheck source=../../scripts/package/completion.bash
	source "$TOP/scripts/package/completion.bash"
	COMP_WORDS=(probedex -i "$INDEX" "${@:2}")
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_probedex probedex "${COMP_WORDS[-1]#\'}" "${COMP_WORDS[-2]}"
	assert_equal "${COMPREPLY[*]}" "$1"
}

@test "completion offers functions, modules, variables and options" {
	completes 'vfs_read vfs_write' -V vfs_
	completes account -a acc
	completes net_one -m net-
	completes holder --type hol
	completes holder --type struct hol
	completes 'struct holder' --type "'struct hol"
	completes 'vfs_write file vfs_write flags vfs_write folded' -a "'vfs_write f"
	completes '--add --add-from --addr' --ad
	completes 'bpf tracefs' --engine ''
	completes '' --count 1
	completes '' -V '$(touch'
}

@test "every option is in --help and in the manual" {
	need man
	for program in probedex probedex-index probedex-package; do
		manual=$(LC_ALL=C MANWIDTH=200 man --warnings -l "$TOP/docs/man/$program.1" 2>warnings | grep -oE -- '--[a-z][a-z-]+' | sort -u)
		assert_equal "$(cat warnings)" ''
		assert_equal "$manual" "$(PATH=$PATH:$TOP/scripts/package $program --help | grep -oE -- '--[a-z][a-z-]+' | sort -u)"
	done
}

@test "--trace can show what adding refuses, and says what it would record" {
	line=$(line_of 'account(pages' lib/fsopen.c)
	assert_contains "$(query -D 'account amount' 2>&1)" 'missing'
	picks 'select(.symbol == "charge_product") | .variables[].name' '"amount"' --trace -V account
	run -0 query --trace -n --engine tracefs -a "lib/fsopen.c:$line pages" --where 'pages > 0x10'
	assert_contains "${lines[0]}" '=%di:x64'
	assert_contains "${lines[1]}" '> 16'
	run -0 query --trace -n --engine tracefs 'vfs_read count' --where count
	assert_contains "${lines[1]}" '!= 0'
}

@test "bad uses of --trace" {
	refuses 2 '--count goes with' query --count 1 tick
	refuses 2 'cannot be combined' query --trace -D tick
	refuses 2 'not both' query --trace --pid 1 tick -- true
	refuses 2 --duration query --trace --duration soon tick
	refuses 2 --pid query --trace --pid 1,x tick
	refuses 2 'where == should be' query --trace -n 'vfs_read count' --where 'count = 1'
	refuses 1 'many is not among' query --trace -n 'vfs_read count' --where 'count == many'
	refuses 2 'never 300' query --trace -n 'vfs_read file->cb[0]' --where 'cb == 300'
	refuses 2 'never -1' query --trace -n 'vfs_read count' --where 'count > -1'
	refuses 2 'never 2147483648' query --trace -n 'vfs_write flags' --where 'flags < 2147483648'
	says 'vfs_read: cannot apply' query --trace -n -a 'vfs_write how=flags' -a vfs_read --where 'how == 5'
	says '4 kB' query --trace -n --engine tracefs 'vfs_read buf' --where 'buf == "123"'
	refuses 1 'not among its arguments' query --trace -n 'vfs_read count' --where 'size > 1'
	refuses 3 'is /sys mounted' query --trace tick -- touch ran
	[ ! -e ran ]
}

@test "--taking keeps the functions with such a parameter, under its name" {
	assert_equal "$(query -q --taking 'struct file *it;' -D 'vfs_* it->mode')" "$(query -q -D 'vfs_* file->mode' --missing skip)"
	refuses 1 'no type struct absent' query --taking 'struct absent *it' -D 'vfs_*'
	refuses 1 'takes a struct file **' query --taking 'struct file **it' -D 'vfs_*'
	for text in 'struct file *' file ''; do
		refuses 2 'a type and a name' query --taking "$text" -D 'vfs_*'
	done
}

@test "bad uses of spans and measures" {
	refuses 2 '--unpaired goes with --from' query --trace -n -a tick --unpaired
	refuses 2 'no other definition' query --trace -n -a tick --from tick --to tick --unpaired
	refuses 2 '--max-spans goes with' query --trace -n -a tick --max-spans 5
	refuses 2 'go with --from' query --trace -n -a tick --by '$from_callers'
	refuses 2 'one number for a stack' query --trace -n -a vfs_read --avg count --format folded
	refuses 1 'only the arguments of --from' query --trace -n --from vfs_read --to tick --unpaired --by count
}
