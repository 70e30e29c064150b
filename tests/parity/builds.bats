#!/usr/bin/env bats
# Real builds, offline: modules and another architecture, against binutils, LLVM and pahole.

load ../helpers

@test "sites inlined in a module are where llvm-addr2line has that function" {
	need llvm-addr2line
	module=$(find "$(kernel_dir 6.12)/debug" -name virtio_net.ko)
	probedex-index -q -o "$BATS_TEST_TMPDIR/index" "$module"
	run --separate-stderr probedex -i "$BATS_TEST_TMPDIR/index" -m virtio-net -D virtnet_receive
	[ "${#lines[@]}" -ge 1 ]
	for line in "${lines[@]}"; do
		[[ $line =~ \ virtio_net:([^+]+)\+([0-9]+)$ ]]
		start=$(nm "$module" | awk -v name="${BASH_REMATCH[1]}" '$3 == name { print $1 }')
		address=$((16#$start + BASH_REMATCH[2]))
		# An entry may be at the end of an empty range, so the next instructions count too.
		assert_contains "$(seq "$address" $((address + 15)) | xargs printf '%#x\n' |
			llvm-addr2line -fie "$module")" virtnet_receive
	done
}

# bats test_tags=matrix
@test "s390x: a big-endian bitfield, a narrowed member and a global without kallsyms' help" {
	need pahole
	vmlinux=$(kernel_dir s390x)/vmlinux
	# pahole 1.30 prints the struct and then fails, on this kernel.
	layout=$(pahole -F dwarf -C sk_buff "$vmlinux" || true)
	# pahole counts a bitfield's bits in memory order, so from the top here.
	read -r byte bit < <(sed -n 's|.* pkt_type:3; */\* *\([0-9]*\): *\([0-9]*\) .*|\1 \2|p' <<<"$layout")
	len=$(sed -n 's|.*unsigned int *len; */\* *\([0-9]*\) .*|\1|p' <<<"$layout")
	read -r stext jiffies < <(nm "$vmlinux" | awk '{ at[$3] = $1 } END { print at["_stext"], at["jiffies"] }')
	assert_equal "$(probedex -i "$(kernel_index s390x)" -D 'arp_rcv skb->pkt_type skb->len:u8 jiffies')" \
		"p:probe/arp_rcv arp_rcv+0 pkt_type=+$byte(%r2):b3@$((8 - bit - 3))/8 len=+$((len + 3))(%r2):u8 jiffies=@_stext+$((16#$jiffies - 16#$stext)):x64"
}

# bats test_tags=long
@test "a real kernel's index is the same for another number of threads, and passes --check" {
	probedex-index -q -j7 -o "$BATS_TEST_TMPDIR/index" --headers "$(kernel_dir 6.1)/extra" "$(kernel_dir 6.1)/vmlinux"
	cmp "$BATS_TEST_TMPDIR/index" "$(kernel_index 6.1)"
	probedex -q -i "$BATS_TEST_TMPDIR/index" --check
}
