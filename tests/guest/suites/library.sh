# shellcheck shell=dash disable=SC2016
# libprobedex on a running kernel.
# needs: index library

export INDEX=/test/index

case_add_and_delete() {
	same "add gives the lines" "$(ask 'add vfs_write count:u64,add_wchar amt' | head -n 1)" 'p:probe/vfs_write vfs_write+0 count_u64=%dx:u64'
	record dd if=/dev/zero of=/tmp/known bs=1234 count=1 status=none
	same "they fire" "$(hits vfs_write) $(hits add_wchar)" 'count_u64=1234 amt=1234'
	before=$(events)
	fails "a name that is taken" 1 exists: ask 'add vfs_read,vfs_write'
	fails "a line that the kernel refuses" 1 kernel: ask 'add vfs_read,do_sys_openat2+1'
	echo 1 >"$T/events/probe/vfs_write/enable"
	fails "an event in use" 1 'nothing was removed' ask 'delete *'
	same "none of that changed anything" "$(events)" "$before"
	echo 0 >"$T/events/probe/vfs_write/enable"
	ask 'delete *'
	same "deleted" "$(events)" ''
}

case_live_address() {
	has "of the running kernel" "$(unset INDEX && PROBEDEX_PATH=/test/index ask "live $(address_of vfs_read)")" 'vfs_read+0x0
	vfs_read at fs/read_write.c:'
}

case_out_of_memory() {
	has "all or nothing" "$(exhaust 'add exhaust:one=vfs_read count,exhaust:two=vfs_open' | tail -n 2)" ': add exhaust:one'
	same "nothing is left" "$(events)" ''
}

case_libbpf_example() {
	: >/tmp/said
	PROBEDEX_PATH=/test/index inlined 'add_wchar amt' >/tmp/values 2>/tmp/said &
	while ! grep -q tracing /tmp/said && kill -0 $!; do sleep 0.2; done
	write 1234
	head -c 4321 /dev/zero >/tmp/source
	cat /tmp/source >/tmp/copy
	for _ in $(seq 50); do grep -q sendfile /tmp/values || sleep 0.2; done
	kill $!
	reap $! || true
	same "every copy" "$(cat /tmp/said)" "tracing $(px -D add_wchar | wc -l) sites"
	has "one of them" "$(cat /tmp/values)" 'vfs_write amt=1234'
	has "another" "$(cat /tmp/values)" 'do_sendfile amt=4321'
}
