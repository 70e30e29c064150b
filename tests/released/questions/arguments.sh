# shellcheck shell=bash disable=SC2016
# Arguments, each as a probe and as a trace.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

both kernel <<'END'
vfs_read file buf count
vfs_read $params
vfs_read $vars
vfs_read $locals
vfs_read:5 $vars
vfs_read:5 $locals
vfs_read:5 $params total
vfs_read count $params
vfs_read $params $params
vfs_read $params:u8
vfs_read a=$vars
tick $params
vfs_* $params
vfs_* count
vfs_read file->position file->ready file->mode
vfs_read file->cb[3] file->cb[4]
vfs_read file->cb[8]
vfs_read file->cb[-1]
vfs_read buf[-1] buf[0x10] file[2].count
vfs_read file->next->common.state
vfs_read file->count file->flags
vfs_read file->common
vfs_read file->cb
vfs_read *file
vfs_read *file->next
vfs_read **file
vfs_read *count
vfs_read *buf
vfs_read &file->count
vfs_read file.count
vfs_read file->common->state
vfs_read count->x
vfs_read count[1]
vfs_read cuont
vfs_read file->nmae
vfs_read file->state
vfs_read ((struct file *)buf)->next
vfs_read ((struct file *)count)->name:string
vfs_read ((struct file *)%di)->mode
vfs_read ((struct file *)$arg1)->next->count
vfs_read ((struct file *)+32(%di))->count
vfs_read ((struct file *)@jiffies)->count
vfs_read ((const struct common *)file->next)->state
vfs_read *(struct common *)buf
vfs_read x=*(unsigned int *)buf
vfs_read x=(char *)count
vfs_read x=(int)count
vfs_read x=(short)file->position
vfs_read x=*(char **)buf:string
vfs_read x=*(void *)buf
vfs_read ((struct nosuch *)buf)->next
vfs_read ((struct private *)buf)->key
tick ((struct private *)%di)->key
vfs_read buf:string
vfs_read file->name:string file->cb:string
vfs_read a=buf:ustring b=buf:string@user
vfs_read a=buf[1]@user b=file->next->count@user
vfs_read buf@user
vfs_read *file@user
vfs_read count@user
vfs_read count:string
vfs_read file:string
vfs_read a=buf:x b=file->name:u64
vfs_read a=buf:char b=*buf:char c=file->cb:char[4]
vfs_read a=file->cb:x8[4] b=buf:u16[3] c=file:x64[2]
vfs_read file->cb:x8[9]
vfs_read buf:u8[64]
vfs_read buf:u8[65]
vfs_read buf:u8[0]
vfs_read count:u8[2]
vfs_read a=file:symbol b=file:symstr
vfs_read file->position:symbol
vfs_read file->flags:symbol
vfs_read file->mode:u8 file->ready:s
vfs_read file->mode:string
vfs_read count:float
vfs_read count:b4@2/32
vfs_write a=flags:u b=flags:x c=file:s d=flags:u8
vfs_write a=flags:s8 b=flags:s16 c=flags:x32 d=flags:u64
vfs_write:4 folded a=folded:x8
clobber:4 early
vfs_read jiffies state sink linux_banner
vfs_read linux_banner:string
vfs_read two_users
tick state
tick opened
next_ino shared
next_ino last_ino
next_ino $vars
two_xmit file->count length opened two_users jiffies
type_show holder->private->key state
type_show *holder->private
fs_show opaque private->key
fs_show *opaque
fs_show opaque->x
account amount
account:2 $vars
both amount
split slot *slot
cloned unused kept
cloned $params
with_cold:3 code
vfs_read%return $retval
vfs_write%return ret=$retval flags
vfs_write%return $retval:x8 $params
vfs_read%return file->next->count buf:string
vfs_read%return $vars
vfs_read%return total
vfs_read%return jiffies %ax $stack
vfs_read%return ((struct file *)$retval)->count
vfs_read%return $retval->count
vfs_read%return +8($retval):u16
cloned%return $retval kept
vfs_write $retval
tick%return $retval
vfs_read %di %si:u32 a=%dx:s8
vfs_read %rdi
vfs_read %ip %sp %flags
vfs_read a=@jiffies b=@jiffies+8:u32 c=@jiffies-4
vfs_read @0xffffffff81000000:u8
vfs_read a=+8(%si):u16 b=-8(%sp) c=+0(+24(%di)):string d=+u0(%si):ustring
vfs_read a=+0(%si):x8[4] b=+8(%di):b3@1/32 c=+0(%si):string[2]
vfs_read a=%di:symbol b=%di:symstr c=%si:char
vfs_read %si:string
vfs_read $stack $stack0 $stack3:u32 +0($stack)
vfs_read $arg1 $arg3:u32 +8($arg1)
vfs_read:4 $arg1
vfs_read $arg0
vfs_read $comm
vfs_read $comm:u8
vfs_read a=\5 b=\0x10:u8 c=\-1:s32
vfs_read a=\"text"
vfs_read +8(file)
tick @nosuch
tick %x0
tick $nosuch
tick +8(%di
vfs_read count count
vfs_read a=count a=buf
vfs_read common_pid=count
vfs_read 1a=count
account missing=amount
vfs_read file->
vfs_read buf[
vfs_read (file
vfs_read a=
vfs_read count+1
END
name=$(printf 'a%.0s' {1..32})
list "vfs_read $name"{,a}=count "vfs_read file$(printf -- '->next%.0s' {1..9})" \
	"vfs_read file$(printf -- '->next%.0s' {1..13})" "vfs_read file$(printf -- '->next%.0s' {1..16})" \
	"tick $(printf 'a%d=%%di ' {1..129})" "vfs_read $(printf 'a%d=file:x64[64] ' {1..7})" | both kernel

for missing in fill skip error; do
	for command in -D -na; do
		options=(--missing "$missing")
		[ $command = -D ] || options+=(--trace)
		list 'account amount' 'account $params' 'type_show holder->private->inode' 'vfs_* count' \
			'vfs_* buf:string' 'clobber:4 early' | each kernel "${options[@]}" $command
		list 'look_at part' 'twice value doubled' 'inlines:4 $vars' | each x86_64 "${options[@]}" $command
	done
done
list 'account amount' 'clobber:4 $vars' 'next_ino $vars' | each kernel --verbose -D
list 'account amount' 'clobber:4 $vars' 'next_ino $vars' | each kernel -v --trace -n
ask kernel --quiet -D 'account amount'
