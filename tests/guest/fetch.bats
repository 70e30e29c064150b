#!/usr/bin/env bats
# Real kernels' indexes, from their packages to hosts that have none.

load guest
load ../cli/served

# bats test_tags=long
@test "a guest with only probedex, a key and a file:// server traces its own kernel" {
	make_key own
	publish root/srv/tree "$(kernel_index 6.12)"
	cp own.pub probedex.pub
	ldd "$BUILD/probedex-fetch" | grep -o '/[^ :]*' | xargs cp -L --parents -t root
	{
		echo 'set -e; URL=file:///srv/tree; sudo() { "$@"; }; mv probedex-fetch probedex /bin'
		recipe distributing.md host | grep -v -- --fetch
		echo "probedex -q --trace -a 'vfs_write count' -- sh -c 'echo four >/dev/null' | grep -o 'count=.*'"
		echo 'ls /var/lib/probedex/*.db | wc -l'
		recipe distributing.md host | grep -- --fetch
	} >script
	run -0 env GUEST_TREE=root "$TOP/tests/guest/boot" "$(kernel_dir 6.12)" script probedex.pub "$BUILD/probedex-fetch" "${STATIC_BUILD:-$TOP/build/static}/probedex"
	[[ $output = $'count=5\n1\n/var/lib/probedex/'*.db ]]
}

# bats test_tags=long
@test "a fresh machine decodes a log with three kernels' crashes, through a server" {
	need jq
	make_key own
	for kernel in 5.10 6.1 6.12; do
		publish tree "$(kernel_index $kernel)"
		echo 'echo c >/proc/sysrq-trigger' >script
		"$TOP/tests/guest/boot" "$(kernel_dir $kernel)" script >>log 2>/dev/null || true
	done
	serve
	export PROBEDEX_URLS=$URL/plain PROBEDEX_KEYS=own.pub PROBEDEX_SYSROOT=$PWD/host XDG_CACHE_HOME=$PWD/host
	assert_equal "$(probedex --decode --json log | jq -r '.frames[]? | select(.function == "sysrq_handle_crash" and .line) | .file' | xargs)" \
		'drivers/tty/sysrq.c drivers/tty/sysrq.c drivers/tty/sysrq.c'
	assert_equal "$(requests builds/)" 3
}

# bats test_tags=matrix
@test "Debian's packages give the bytes that their trees do" {
	for kernel in 6.12 newest; do
		probedex-index -q -o expected "$(kernel_dir $kernel)/debug"
		probedex-index -q -o index "$(kernel_dir $kernel)/debug.deb"
		cmp expected index
	done
	kernel=$(kernel_dir 6.12)
	probedex-index -q -o expected "$kernel/vmlinux" --embed-statements "$(kernel_source 6.12)"
	probedex-index -q -o index "$kernel/vmlinux" "$kernel/source.deb"
	cmp expected index
}
