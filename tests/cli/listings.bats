#!/usr/bin/env bats
# The layouts of -V, -L, -F, --addr and --info.
# shellcheck disable=SC2016,SC2154

load fixture

variables() {
	query -V "$@" | awk -F'\t' 'NF == 4 { print $4 }' | sort | xargs
}

# The numbers of the lines that -L offers.
numbered() {
	query -q -L "$@" | cut -c1-7 | grep -E '^ *[0-9]+$' | xargs
}

@test "-V has perf's layout" {
	prints "$(printf '%s\n' 'Available variables at vfs_read' $'\t@<vfs_read+0>' $'\t\tchar*\tbuf' \
		$'\t\tlong unsigned int\tcount' $'\t\tstruct file*\tfile')" query -V vfs_read
	run -0 query -V account
	assert_equal "$(grep -c '@<charge' <<<"$output")" 2
	refuses 2 'without arguments' query -V 'vfs_read count'
}

@test "-V lists what can be fetched, and -v the rest with its reason" {
	assert_equal "$(variables clobber:3)" ''
	run -0 query -v -V clobber:3
	assert_contains "$output" $'int\tearly\t('
}

@test "-V --externs hides linker noise and per-CPU data, and --filter chooses" {
	assert_contains "$(variables vfs_read --externs)" state
	assert_lacks "$(variables vfs_read --externs)" __ksymtab
	assert_lacks "$(variables vfs_read --externs)" last_ino
	assert_contains "$(variables vfs_read --externs --filter '*')" __ksymtab_vfs_read
	assert_equal "$(variables vfs_read --filter '!buf')" 'count file'
}

@test "-V --range gives the offsets at which adding works" {
	local range
	run -0 query -V vfs_read --range
	assert_contains "$output" $'[VAL]\tchar*\tbuf\t@<vfs_read+[0-'
	range=$(sed -n 's/.*INV.*total.*+\[\(.*\)\]>/\1/p' <<<"$output")
	run -0 query -D "vfs_read+${range%%-*} total"
	run -1 query -D "vfs_read+$((${range%%-*} - 1)) total"
}

@test "-L shows the source, numbered where a probe can go" {
	prints "<clobber@$SOURCE/fs/open.c:0>
      0  noinline void clobber(int early)
      1  {
      2  	consume(early);
      3  	tick();" query -s "$SOURCE" -L clobber:0-3
	run -0 query -s "$SOURCE" -L vfs_read
	assert_equal "${lines[4]}" '         '
}

@test "-L takes every range form, with and without source" {
	local first tree
	first=$(line_of 'consume(early)' fs/open.c)
	for tree in "$SOURCE" .; do
		cd "$tree"
		assert_equal "$(numbered clobber:2-3)" '2 3'
		assert_equal "$(numbered clobber:2+2)" '2 3'
		assert_equal "$(numbered clobber@fs/open.c:3-4)" '3 4'
		assert_equal "$(numbered clobber:3 | cut -d' ' -f1,2)" '3 4'
		assert_equal "$(numbered "fs/open.c:$first-$((first + 1))")" "$first $((first + 1))"
		assert_equal "$(numbered "fs/open.c:$first+1")" "$first"
		assert_equal "$(numbered "fs/open.c:$first" | cut -d' ' -f1)" "$first"
		assert_contains " $(numbered fs/open.c) " " $first "
		cd "$BATS_TEST_TMPDIR"
	done
	says 'only line numbers' query -L clobber
}

@test "every line that -L offers takes a probe" {
	local name line
	for name in vfs_read account with_cold split; do
		for line in $(numbered "$name"); do
			echo "$name:$line"
		done
	done >list
	[ -s list ]
	query --batch list
}

@test "-L refuses bad ranges" {
	refuses 2 'ends before it starts' query -L clobber:3-2
	refuses 2 'must end in' query -L clobber:3-
	refuses 1 'fs/open.c, net/open.c' query -L open.c:20
	refuses 1 'takes a probe' query -L fs/open.c:9000
}

@test "-F lists the functions of the symbol table, sorted" {
	prints "$(readelf -sW "$VMLINUX" | awk '$4 == "FUNC" { print $8 }' | LC_ALL=C sort -u)" query -F
}

@test "filters have !, &, | and parentheses" {
	prints $'vfs_read\nvfs_write' query -F 'vfs_*'
	prints vfs_write query -F --filter 'vfs_* & !*read'
	prints $'tick\nvfs_read' query --funcs='(vfs_*|tick)&!*write'
	prints $'tick\nvfs_read' query -F 'tick | vfs_* & *read'
	prints '' query -F 'nosuch*'
	refuses 2 filter query -F '(vfs_*'
	refuses 2 filter query -F 'tick &'
}

@test "--addr names code with its inline chain, and data" {
	local offset address
	offset=$(offset_of charge 'call.*consume')
	address=$(printf %x $((0x$(address_of charge) + offset)))
	prints "charge+$(printf %#x "$offset")
	account at lib/fsopen.c:$(line_of 'consume(amount)' lib/fsopen.c) (inlined)
	charge at lib/fsopen.c:$(line_of 'account(bytes)' lib/fsopen.c)" query --addr "$address"
	prints "$output" query --addr "0x$address"
	prints jiffies+0x4 query --addr "$(printf %x $((0x$(address_of jiffies) + 4)))"
	refuses 1 'no symbol' query --addr 1000
	refuses 2 'not a hexadecimal' query --addr 0xnothing
}

@test "--info says what an index is for and where its bytes go" {
	local fact
	run -0 query --info
	for fact in 'format: 1' 'release: 6.12.0-fixture' 'architecture: x86_64' 'modules: 2' \
		"build id: $(build_id "$VMLINUX")" "bytes: $(stat -c %s "$INDEX")" types enumerators; do
		assert_contains "$(tr -s ' ' <<<"$output")" "$fact"
	done
	assert_equal "$(awk '/%/ { sum += $1 == "sqlite" ? $2 : $3 } END { print sum }' <<<"$output")" \
		"$(stat -c %s "$INDEX")"
}

@test "-L takes MODULE:FUNC" {
	prints "$(query -s "$SOURCE" -L vfs_read:1-3)" query -s "$SOURCE" -L vmlinux:vfs_read:1-3
	prints "$(query -s "$FIXTURES" -m two -L helper)" query -s "$FIXTURES" -L two:helper
	refuses 1 'two has no vfs_read' query -L two:vfs_read
	refuses 1 'no module nosuch' query -L nosuch:vfs_read
}

@test "-F says that a probe can go on an inlined function only if -D takes it" {
	cat >early.c <<-'END'
		extern volatile long sink;
		static inline __attribute__((always_inline)) void step_early(long value) { sink = value; }
		static inline __attribute__((always_inline)) void step_late(long value) { sink = value + 1; }
		__attribute__((section(".init.text"))) void boot(long value) { step_early(value); }
		void serve(long value) { step_late(value); }
	END
	link_kernel vmlinux "${UNITS[@]}" "$PWD/early.c"
	reindex -q vmlinux
	refuses 1 '(init:' query -D step_early
	query -D step_late
	says $'a probe can go there: step_late\n' query -F 'step_*'
	assert_contains "$stderr" '(-D says why): step_early'
}
