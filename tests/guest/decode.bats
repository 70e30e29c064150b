#!/usr/bin/env bats
# --decode, on the reports that real kernels print of tests/fixtures/crashing/module.c.

load guest

line_of() {
	grep -n "/\* $1 " "$FIXTURES/crashing/module.c" | cut -d: -f1
}

# reports FILTER
reports() {
	jq -r "select(.kind == \"report\") | $1" objects
}

# decodes KERNEL
decodes() {
	local module index
	need jq python3 llvm-addr2line
	module=$(kernel_workload "$1" crashing)/workload.ko
	index=$(kernel_index "$1")
	probedex-index -q -o module.db "$module"
	"$TOP/tests/guest/boot" "$(kernel_dir "$1")" "$TOP/tests/guest/crash.sh" "$module" | sed '1,/== log$/d' >log
	probedex -i "$index" -i module.db --decode log >decoded
	probedex -i "$index" -i module.db --decode --json <log >objects

	assert_equal "$(grep -v '^	' decoded)" "$(grep -v '^	' log)"
	"$TOP/tests/parity/frames.py" llvm-addr2line "$(kernel_dir "$1")/vmlinux" "$module" <objects
	assert_equal "$(reports 'select(.type == "stack" or any(.frames[]; .module == "workload")) | .type' | uniq | xargs)" \
		'hung_task lockup warning oops bug oops stack'
	assert_equal "$(reports 'select(.type != "lockup") | .frames[0] | select(.module == "workload") | .line' | head -n 4 | xargs)" \
		"$(line_of WARNS) $(line_of READS) $(line_of WRITES) $(line_of WRITES)"
	assert_equal "$(reports '.frames[] | select(.unchecked) | .symbol')" ''
	assert_contains "$(cat decoded)" "	never_returns at module.c:$(line_of LAST)"
	assert_contains "$(cat decoded)" '	in warns: level=7'
	assert_contains "$(cat decoded)" '	in owner_of (inlined): inner=NULL depth=3
	in drops: parcel=NULL length=1500 reason=NO_SOCKET'

	# There the load is through a copy of the register that DWARF names, so nothing is said.
	[ "$1" = 6.12-arm64 ] ||
		assert_contains "$(cat decoded)" '	reading inner->owner, and inner is NULL (those bytes are also in inner->scratch)'
	assert_contains "$(cat decoded)" '	writing parcel->scale.weight[2], and parcel is -4095'

	# That kernel prints the address without the instruction's offset.
	[ "$1" = 5.10 ] ||
		assert_contains "$(cat decoded)" '	writing parcel->scale.weight[2], and parcel is 0xdead000000000100'
	assert_contains "$(cat decoded)" '	reading inode->i_nlink, and inode is NULL'

	# Two reads crash at one place, and so do two writes.
	assert_equal "$(reports 'select(.type == "oops") | .signature' | sort | uniq -c | awk '{ print $1 }' | sort | xargs)" '1 2 2'
}

@test "6.12: reports are decoded" { decodes 6.12; }
# bats test_tags=long
@test "5.10: reports are decoded" { decodes 5.10; }
# bats test_tags=long
@test "newest: reports are decoded" { decodes newest; }
# bats test_tags=long
@test "arm64: reports are decoded" { decodes 6.12-arm64; }
