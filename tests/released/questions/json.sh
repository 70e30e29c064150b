# shellcheck shell=bash disable=SC2016
# Each kind of object, and each code of error, that needs no kernel.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

each kernel --json -D <<'END'
vfs_read $params file->mode file->name:string file->cb a=%di jiffies
g:e=vfs_write%return $retval flags
account amount
type_show holder->private->key
two_xmit length opened
nosuch
helper
clobber:4 early
vfs_read buf:u8[65]
tick:
%sdt_libc:setjmp
END
ask kernel --json -v -D 'clobber:4 $vars'
ask kernel --json -q -D 'account amount'
ask kernel --json -D tick -D tick
ask kernel --json --max-probes 1 -D account
ask kernel --json -n -P 'p:g/n vfs_read count'
ask barriers --json -D start_kernel
ask barriers --json -v -D everywhere
list vfs_read{,:5,%return} account two_xmit tick | each kernel --json -V
list clobber:4 account | each kernel --json -v --range -V
ask kernel --json --externs -V next_ino
list addresses by_value narrow | each traced --json --trace -V
ask kernel --json -L clobber
list clobber fs/open.c:29-31 | each source --json -L
ask kernel --json -F 'vfs_*'
ask kernel --json -m two -F
ask kernel --json -m two --addr two_xmit+4
list charge+5 jiffies+4 'two_xmit+0x4/0x30 [two]' nosuch | each kernel --json --addr
list --info --check --nonsense | each kernel --json
ask kernel --json --complete function=v
ask kernel --json --batch absent
ask absent --json --info
list "probedex -i kernel.db --json -D \"\$(printf 'a\\377\\042b')\""
questions() {
	ask "$1" --json -D 'pointers node->high node->name:string head.small'
	list look_at frame:9 | each "$1" --json -v --range -V
	ask "$1" --json --addr inlines+0x10
}
on_architectures questions
