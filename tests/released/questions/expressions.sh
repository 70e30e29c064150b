# shellcheck shell=bash disable=SC2016
# Expressions of C, macros, enumerators and formats, each as a probe and as a trace.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

both wide <<'END'
vfs_read a=sizeof(*file) b=sizeof(struct file) c=offsetof(struct file,common.state)
vfs_read a=(1 + 2 * 3) b=(1UL << 40) c=(-7 / 2) d='a' e=0644 f=10ms
vfs_read container_of(&file->next->common,struct file,common)->position
vfs_read x=(file + 1)->count y=(port)count
vfs_read kb=(count / 1024)
vfs_read x=(count > 1 ? file->count : -1)
vfs_read x=(count = 1)
vfs_read x=1.5
vfs_read x=tick()
vfs_read a=NULL b=true c=ENOENT
vfs_read count if count > 4096 && buf ~ "he*"
vfs_read count if file->next->mode == 3
vfs_read count if nosuch > 1
vfs_read $pid $tgid $uid $cpu
vfs_read%return before=$entry(file->position) after=file->position
vfs_read%return $entry(file->cb)
next_ino a=this_cpu_read(last_ino)
tick ms=(1000 / HZ) FMODE_WRITE SMALL FILE_SIZE
tick PAGE_OFFSET
tick TWICE
tick O_NONBLOK
tick GREEN BELOW
first IN_FUNCTION IN_STRUCT NEGATIVE TOP_BIT
receive ip_hdr(skb)->saddr
receive tcp_sk(skb)
receive tcp_hdr(skb)
receive a=ip_hdr(skb)->saddr:ip4 if a == 10.0.0.0/8
vfs_read a=file->count:errno b=file->flags:o
vfs_read a=buf:text(count) b=buf:bytes(4)
vfs_read a=file->cb:mac b=buf:ip6
vfs_read a=file->flags:flags(O_) b=file->count:name(AT_)
vfs_read count:path
END
