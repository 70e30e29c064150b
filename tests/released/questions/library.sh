# shellcheck shell=bash disable=SC2016
# client.c, which is compiled with the release's header.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

id=$(sqlite3 kernel.db "SELECT build_id FROM objects WHERE name = 'vmlinux'")
cat <<END
readelf -d client | grep -o 'libprobedex[.a-z0-9]*'
nm -Du client | grep -o 'probedex_.*'
./client kernel.db info
./client s390x.db info
./client absent.db info
./client oops.log info
install -m 644 kernel.db found.db && PROBEDEX_PATH=\$PWD/found.db ./client $id info
END
cat <<'END'
./client kernel.db resolve 'vfs_read count file->mode file->next->common.state file->name:string file->cb buf:ustring jiffies'
./client kernel.db resolve 'g:e=vfs_write%return $retval a=\5 b=%ax'
./client kernel.db resolve 'account amount'
./client kernel.db resolve 'helper depth' two
./client kernel.db resolve helper
./client kernel.db resolve nosuch
./client kernel.db resolve tick:
./client kernel.db resolve 'clobber:4 early'
./client barriers.db resolve start_kernel
./client kernel.db variables vfs_write
./client kernel.db variables clobber:4
./client kernel.db symbolize charge
./client kernel.db symbolize two_xmit two
./client kernel.db symbolize nosuch
./client wide.db types everything
./client wide.db types sign
./client wide.db types node_t
./client wide.db types opaque
./client kernel.db add tick
mkdir -p root/sys/kernel/tracing && touch root/sys/kernel/tracing/tracing_on root/sys/kernel/tracing/kprobe_events
END
echo "echo 040000001400000003000000474E5500${id^^} | basenc -d --base16 >root/sys/kernel/notes"
cat <<'END'
./client kernel.db add 'vfs_read count'
./client kernel.db add 'vfs_read buf'
./client kernel.db delete vfs_read
./client kernel.db delete nosuch
cat root/sys/kernel/tracing/kprobe_events
END
