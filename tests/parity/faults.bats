#!/usr/bin/env bats
# Inputs that perf probe gets wrong, on real kernels. Their versions change, so what is
# expected comes from binutils, pahole and llvm-dwarfdump (through check.py) as the test runs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../helpers

setup() {
	need python3 llvm-dwarfdump nm objdump readelf pahole
}

use_kernel() {
	echo "on $1"
	VMLINUX=$(kernel_dir "$1")/vmlinux
	INDEX=$(kernel_index "$1")
	SYMBOLS=$BATS_FILE_TMPDIR/$1.nm
	[ -f "$SYMBOLS" ] || nm -n "$VMLINUX" >"$SYMBOLS"
}

on_both() {
	local version
	for version in 6.12 6.1; do
		use_kernel "$version"
		"$@"
	done
}

ask() {
	run -0 --separate-stderr probedex -i "$INDEX" "$@"
}

refused() {
	refuses 1 "$1" probedex -i "$INDEX" "${@:2}"
}

# Every site and value is the DWARF's, and no entry or copy of the line is left out.
agrees_with_dwarf() {
	"$BATS_TEST_DIRNAME/check.py" "$VMLINUX" "$INDEX" "$@"
}

# Prints the addresses of the symbols that match a pattern.
addresses() {
	awk -v pattern="^($1)\$" '$3 ~ pattern { print $1 }' "$SYMBOLS"
}

# Prints the address of SYMBOL[+DECIMAL].
address_of() {
	local offset=0
	[[ $1 != *+* ]] || offset=${1#*+}
	printf '%x\n' $((0x$(awk -v name="${1%+*}" '$3 == name { print $1 }' "$SYMBOLS") + offset))
}

# Prints the addresses of the probes in $lines.
probed() {
	local line place
	for line in "${lines[@]}"; do
		read -r _ place _ <<<"$line"
		address_of "$place"
	done | sort
}

# Prints the address of the first argument in $output, which is an @SYMBOL.
fetched() {
	local symbol=${output#*=@}
	address_of "${symbol%%:*}"
}

disassemble() {
	local start
	start=0x$(addresses "$1")
	objdump -d --no-show-raw-insn --start-address="$start" \
		--stop-address="$(printf '0x%x' $((start + $2)))" "$VMLINUX"
}

# Prints the numbers of a function's lines that take a probe.
lines_of() {
	probedex -i "$INDEX" -L "$1" 2>/dev/null | awk 'NR > 1 { print $1 }'
}

# Prints pahole's offset of a member of a struct: "BYTE", or "BYTE BIT" for a bitfield.
member_offset() {
	pahole -C "$1" "$VMLINUX" | sed -nE "s|.* $2[:[].*/\* *([0-9]+)(: *([0-9]+))? .*|\1 \3|p" | head -1
}

computed_pointer() {
	local line found=
	for line in $(lines_of ksys_write); do
		run probedex -i "$INDEX" -D "ksys_write:$line ppos"
		[[ $output != *"ppos is computed here by adding an offset"* ]] || found=$line
	done
	[ -n "$found" ]
	ask -D "ksys_write:$found v=ppos[0]"
	local offset
	offset=$(pahole -C file "$VMLINUX" | sed -nE 's|.* f_pos;.*/\* *([0-9]+) .*|\1|p')
	[[ $output =~ \ v=\+$offset\(%[a-z0-9]+\):s64$ ]]
}

@test "a computed pointer is refused, and what it points to is read with one dereference" {
	on_both computed_pointer
}

@test "per-CPU data is refused" {
	on_both refused per-CPU -D 'get_next_ino last_ino'
}

static_local() {
	local line
	for line in $(lines_of get_next_ino); do
		run --separate-stderr probedex -i "$INDEX" -D "get_next_ino:$line shared_last_ino.counter"
		[ "$status" != 0 ] || break
	done
	assert_equal "$(fetched)" "$(addresses 'shared_last_ino[.][0-9]+')"
}

@test "a static local is read at its own address" {
	on_both static_local
}

bitfields() {
	local byte bit
	read -r byte bit < <(member_offset sk_buff pkt_type)
	ask -D 'arp_rcv skb->pkt_type'
	assert_contains "$output" " pkt_type=+$byte(%di):b3@$bit/8"
	agrees_with_dwarf 'arp_rcv skb->ip_summed' 'arp_rcv skb->fclone'
}

@test "a bitfield is fetched, counting from the lowest bit" {
	on_both bitfields
}

global_of_the_build() {
	ask -D 'do_sys_openat2 jiffies'
	assert_equal "$(fetched)" "$(addresses jiffies)"
}

@test "a global of another file is found" {
	on_both global_of_the_build
}

no_part() {
	ask -D getname_flags
	[[ $output != *.part.* ]]
	assert_contains "$(probed)" "$(addresses getname_flags)"
	agrees_with_dwarf 'getname_flags filename'
}

@test "a split-off part is no entry, and every inlined copy is" {
	on_both no_part
}

own_parameters() {
	local expected line
	expected=$(cd "$BATS_TEST_DIRNAME" && python3 -B -c 'import dwarf, sample, sys
kernel = dwarf.Kernel(sys.argv[1])
body = kernel.body_at(kernel.symbol("getname_flags"))
print(*(parameter.name for parameter in sample.parameters(body)))' "$VMLINUX")
	ask -D 'getname_flags $params'
	for line in "${lines[@]}"; do
		assert_equal "$(grep -oE '\w+=' <<<"$line" | tr -d = | grep -vx missing | xargs)" "$expected"
	done
}

@test "\$params has only the function's own parameters" {
	on_both own_parameters
}

partly_inlined_return() {
	ask -D 'getname_flags%return'
	assert_equal "$(probed)" "$(addresses getname_flags)"
	assert_contains "$stderr" "an inlined copy has no return probe"
}

@test "a return probe warns of inlined copies" {
	on_both partly_inlined_return
}

clone_return() {
	ask -D 'link_path_walk%return'
	assert_equal "$(probed)" "$(addresses 'link_path_walk([.](part|isra|constprop)[.][0-9]+)*')"
	[[ $output != *.part.* ]] || assert_contains "$stderr" "only as a split-off part"
}

@test "a return probe finds a clone, and warns if it is a part" {
	on_both clone_return
}

@test "no line fires twice for one execution, in a function with a cold part" {
	use_kernel 6.1
	local line definitions=()
	for line in $(lines_of drop_caches_sysctl_handler | tail -n +2); do
		definitions+=("drop_caches_sysctl_handler:$line")
	done
	agrees_with_dwarf "${definitions[@]}"
	run -0 probedex -i "$INDEX" --batch <(printf '%s\n' "${definitions[@]}")
	assert_contains "$output" drop_caches_sysctl_handler.cold+
}

no_unset_slot() {
	ask -D 'do_sys_openat2 $vars'
	assert_equal "${output#* * }" 'dfd=%di:s32 filename=%si:x64 how=%dx:x64'
}

@test "\$vars leaves out a slot below the stack pointer" {
	on_both no_unset_slot
}

# Asks for each scalar at the first and last instruction of each of its ranges.
ranges_can_be_fetched() {
	local start offsets name ranges range offset inside
	start=0x$(addresses do_sys_openat2)
	offsets=$(disassemble do_sys_openat2 1024 | sed -nE 's/^([0-9a-f]{16}):.*/\1/p')
	ask -V do_sys_openat2 --range
	[ "${#lines[@]}" -gt 4 ]
	while read -r name ranges; do
		for range in ${ranges//,/ }; do
			inside=()
			for offset in $offsets; do
				offset=$((0x$offset - start))
				((offset < ${range%-*} || offset >= ${range#*-})) || inside+=("$offset")
			done
			ask -D "do_sys_openat2+${inside[0]} $name" -D "last=do_sys_openat2+${inside[-1]} $name"
		done
	done < <(grep -vP '\tstruct \w+\t' <<<"$output" | sed -nE 's/.*\t(\w+)\t@<do_sys_openat2\+\[(.*)\]>/\1 \2/p')
}

@test "--range shows only where adding works" {
	on_both ranges_can_be_fetched
}

repeated_names() {
	local name
	for name in type_show load_elf_phdrs; do
		ask -D "$name"
		[ "${#lines[@]}" -gt 1 ]
		assert_equal "$(grep -c ' _stext+' <<<"$output")" "${#lines[@]}"
		assert_equal "$(probed)" "$(addresses "$name")"
	done
}

@test "each copy of a repeated name is given from _stext" {
	on_both repeated_names
}

notrace_body() {
	run --separate-stderr probedex -i "$INDEX" -D 'build_open_flags how->flags'
	assert_contains "$stderr" "build_open_flags+0 (notrace)"
	[[ $output != *'\deade12d'* && $(disassemble build_open_flags 16) != *__fentry__* ]]
	agrees_with_dwarf build_open_flags
}

@test "build_open_flags gives no line that the kernel would refuse" {
	on_both notrace_body
}

gaps_are_marked() {
	ask -D fsnotify_file
	local sites line
	sites=$(probed)
	ask -D 'fsnotify_file mask'
	assert_equal "$(probed)" "$sites"
	for line in "${lines[@]}"; do
		[[ $line != *deade12d* ]] || assert_contains "$line" 'mask=\0xdeade12d:x32 missing=\0x1:x32'
		[[ $line == *deade12d* || $line != *'missing=\0x'* ]]
	done
	agrees_with_dwarf 'fsnotify_file mask'
}

@test "a variable that some sites lack keeps every site, with the gaps marked" {
	on_both gaps_are_marked
}

too_many() {
	refused "--max-probes=" -D spin_lock
	local count=${stderr##*--max-probes=}
	assert_contains "$stderr" "has $count sites"
	ask --max-probes="$count" -D spin_lock
	assert_equal "${#lines[@]}" "$count"
}

@test "too many sites are counted, with the flag that allows them" {
	on_both too_many
}

array_elements() {
	local byte
	read -r byte < <(member_offset sk_buff cb)
	ask -D 'tcp_reset skb->cb[3] skb->cb[4]'
	assert_contains "$output" " cb=+$((byte + 3))(%si):"
	assert_contains "$output" " cb_1=+$((byte + 4))(%si):"
	refused "index 99 is outside" -D 'tcp_reset skb->cb[3] skb->cb[99]'
}

@test "array elements get distinct names and a bounds check" {
	on_both array_elements
}

macro_member() {
	ask -D 'tcp_reset state=sk->__sk_common.skc_state'
	assert_contains "$output" ' state=+18(%di):'
	assert_equal "$(probedex -i "$INDEX" -D 'tcp_reset state=sk->sk_state')" "$output"
}

@test "a member that is a macro is fetched as the real one" {
	on_both macro_member
}

whole_components() {
	refused "fs/open.c" -L open.c:20
	[[ $stderr != *fsopen.c* ]]
	ask -L fs/open.c:20
	assert_equal "${lines[0]}" "<fs/open.c:20>"
}

@test "a file is matched by whole path components" {
	on_both whole_components
}

shared_address() {
	local line shared=()
	for line in $(lines_of tcp_v4_do_rcv | sed -n 2,6p); do
		shared+=("tcp_v4_do_rcv:$line sk")
	done
	agrees_with_dwarf "${shared[@]}"
	ask --batch <(printf '%s\n' "${shared[@]}")
	[ -n "$(probed | uniq -d)" ]
}

@test "lines that share an address each take a probe" {
	on_both shared_address
}

# The source is made up. Each of its lines matches, and has a macro that could declare anything.
blanks_in_pattern() {
	local tight
	mkdir -p "$BATS_TEST_TMPDIR/fs"
	seq -f '	fd = MADE_UP(%g);' 5000 >"$BATS_TEST_TMPDIR/fs/open.c"
	ask -s "$BATS_TEST_TMPDIR" -D 'do_sys_openat2;fd=*'
	tight=$output
	ask -s "$BATS_TEST_TMPDIR" -D 'do_sys_openat2;fd = *'
	assert_equal "$output" "$tight"
	assert_contains "$output" " do_sys_openat2+"
}

@test "a lazy pattern may have blanks" {
	on_both blanks_in_pattern
}

inside_instruction() {
	local code offset offsets
	code=$(disassemble do_sys_openat2 64)
	run --separate-stderr probedex -i "$INDEX" -D do_sys_openat2+1
	assert_contains "$stderr" "inside an instruction"
	offsets=$(grep -oE 'do_sys_openat2\+[0-9]+' <<<"${stderr##*try }")
	for offset in $offsets; do
		assert_contains "$code" "$(address_of "$offset"):"
	done
}

@test "an offset inside an instruction gets nearby ones named" {
	on_both inside_instruction
}

one_probe() {
	ask -D clear_tasks_mm_cpumask:1
	assert_equal "${#lines[@]}" 1
	agrees_with_dwarf clear_tasks_mm_cpumask:1
}

@test "rows that are no statements are no probes" {
	on_both one_probe
}

@test "a function with a cold part has its entry, and the part takes no return probe" {
	use_kernel 6.1
	[ -n "$(addresses 'drop_caches_sysctl_handler[.]cold')" ]
	ask -D drop_caches_sysctl_handler
	assert_equal "$(probed)" "$(addresses drop_caches_sysctl_handler)"
	refused "has no return" -D 'drop_caches_sysctl_handler.cold%return'
}

@test "freed and protected text is refused" {
	on_both refused "(init" -D start_kernel
	on_both refused noinstr -D do_int3
}

changed_signature() {
	ask -D 'finish_task_switch prev'
	assert_equal "$(probed)" "$(addresses 'finish_task_switch([.]isra[.][0-9]+)?')"
	agrees_with_dwarf 'finish_task_switch prev'
}

@test "a clone's parameter is found by name" {
	on_both changed_signature
}

inlined_by_a_release() {
	if [ -n "$(addresses blk_account_io_start)" ] &&
		[[ $(disassemble blk_account_io_start 16) != *__fentry__* ]]; then
		run probedex -i "$INDEX" -D 'blk_account_io_start req'
		assert_contains "$output" notrace
	else
		agrees_with_dwarf 'blk_account_io_start req'
	fi
}

@test "a target that one release inlines is probed, unless it is notrace" {
	on_both inlined_by_a_release
}

@test "another version's source is refused, and none of the right one's" {
	local headers file
	headers=$(echo "$(kernel_dir 6.12)"/extra/usr/src/linux-headers-*-common)
	use_kernel 6.1
	refused 'include/linux/fs.h is another version' -s "$headers" -D 'file_inode;*f_inode*'
	use_kernel 6.12
	ask --sql "SELECT DISTINCT file FROM lines WHERE file LIKE 'include/%'"
	for file in "${lines[@]}"; do
		[ ! -f "$headers/$file" ] || echo "$file;no line is like this"
	done >"$BATS_TEST_TMPDIR/patterns"
	run -1 probedex -i "$INDEX" -s "$headers" --batch "$BATS_TEST_TMPDIR/patterns"
	[ "${#lines[@]}" -gt 500 ]
	assert_equal "$(grep 'another version' <<<"$output")" ''
}
