#!/usr/bin/env bats
# The manual's table of bpftrace's tools, against those of Debian 13's package.

load ../guest/guest

# compare_tools PATTERN: for the rows that match.
compare_tools() {
	local kernel module tree
	need debootstrap
	kernel=$(kernel_dir 6.12) tree=$(dirname "$kernel")/bpftrace
	"$TOP/scripts/debian-13" scripts/install-packages bpftrace xfsprogs
	mkdir -p "$tree"
	# shellcheck disable=SC2016
	"$TOP/scripts/debian-13" sh -ec 'programs="/usr/bin/bpftrace /usr/sbin/mkfs.xfs"
		{ ls $programs /usr/sbin/*.bt; ldd $programs | grep -o "/[^ :]*"; } | sort -u | xargs cp -uL --parents -t "$0"' "$tree"
	for module in loop md-mod raid0 crc32c_generic libcrc32c xfs; do
		find "$kernel/image" -name "$module.ko*" -exec sh -c 'xz -dcf "$0" >"$1.ko"' {} $module \;
	done
	find "$kernel/debug" \( -name md-mod.ko -o -name xfs.ko \) -print0 |
		xargs -0 probedex-index -q -o index --headers "$kernel/extra" "$kernel/vmlinux"
	cc -D_GNU_SOURCE -static -o errands "$TOP/tests/parity/errands.c"
	"$TOP/tests/parity/tools.py" commands | grep -E "^($1) " >rows
	GUEST_TREE=$tree GUEST_MIB=2048 GUEST_SECONDS=1800 "$TOP/tests/guest/boot" "$kernel" "$TOP/tests/parity/tools.sh" \
		./*.ko index errands rows "${STATIC_BUILD:-$TOP/build/static}/probedex" >said
	"$TOP/tests/parity/tools.py" judge <said >&3
	assert_equal "$(grep -c '^tool ' said)" "$(wc -l <rows)"
}

# bats test_tags=matrix
@test "each row gives its tool's numbers" {
	compare_tools "${TOOLS:-[a-z-]*}"
}
