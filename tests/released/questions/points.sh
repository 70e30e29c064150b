# shellcheck shell=bash disable=SC2016
# Points, event names, modules and barriers.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

each kernel -D <<'END'
vfs_read
vfs_read%return
vfs_read@fs/open.c
vfs_read@open.c:4
vfs_read:4@fs/open.c
vfs_read@fs/open.c%return
vfs_read@net/open.c
vfs_read:0
vfs_read:2
vfs_read:3
vfs_read:99
vfs_read+0
vfs_read+1
vfs_read+0x4
vfs_read+9999
vfs_raed
mine=clobber
ours:mine=clobber:3
1st=tick
fs/open.c:17
./fs/open.c:17
/build/kernel/fs/open.c:17
fs/open.c:16
fs/open.c:999
open.c:14
s/open.c:14
lib/fsopne.c:5
fsopen.c:5
type_show
type_show%return
type_show@net/open.c
type_show:2
account
account:2
account%return
account+4
both
both%return
both:3
with_cold
with_cold:3
with_cold.cold
split
split:4
split%return
split.part.0
cloned
cloned%return
cloned.constprop.0
vfs_*
vfs_*%return
vf?_[a-r]*
vfs\_read
vfs_\*
*_show@fs/open.c
a_function_*%return
*
nothing*
two_xmit
two_xmit:2
two:helper
two:two_xmit:2
nosuch:helper
two_elsewhere
one_xmit%return
helper
receive
modules/module.c:22
jiffies
0xffffffff81000010
_stext+16
%sdt_libc:setjmp
sdt_libc:setjmp
clobber;tick*
END
list '' tick: tick+ tick@ 'tick;' tick%ret tick:1%return =tick tick:x tick+-1 a:b:c=tick '  tick  ' | each kernel -D
list "$(printf 'e%.0s' {1..63})"{,e}=tick | each kernel -D
list both account split cloned 'c*' | each kernel --no-inlines -D
list both account 'vfs_*' | each kernel --max-probes 1 -D
list account both%return split 'type_show holder' | each kernel -v -D
ask kernel --max-probes=2 --definition account
ask kernel -D tick -D tick
ask kernel -f -D tick -D tick
ask kernel -D tick -D nosuch
ask kernel --no-demangle --no-demangle-kernel -D tick
for module in two net-one net_one vmlinux nosuch; do
	list helper 'receive budget' 'helper opened' tick module.c:12 '*_xmit' | each kernel -m "$module" -D
done
list helper three_xmit 'two_xmit $params jiffies' 'three_xmit three_users opened' tick | each modules -D
list helper three_xmit 'three_xmit jiffies' tick | each kernel --index modules.db -D
ask kernel -i modules.db --module three -D 'helper depth'
ask kernel -i barriers.db -D tick
ask kernel -i s390x.db -D tick
patterns=('clobber;tick*' 'clobber;tick ( ) *' 'fs/open.c;tick()*' 'vfs_read;*total = * count'
	'vfs_read;consume* total' 'clobber;nothing*')
list "${patterns[@]}" 'account;tick*' | each kernel -s src -D
list "${patterns[@]}" 'account;tick* amount' 'two_xmit;receive*' | each source -D
ask kernel --source nowhere -D 'clobber;tick*'
list 'p:g/n vfs_read count' 'r:n vfs_read@fs/open.c' 'p:n @fs/open.c:32' 'p:n vfs_read+4 %di' vfs_read |
	each kernel -n -P
ask kernel --dry-run --probe 'r:g/n vfs_write $retval'

barred=(start_kernel in_{exit,noinstr,entry,kprobes} do_int3 outside untraced everywhere allowed{,%return}
	'in_*' '*' with_{jump,call,bug}{,+5,:2})
list "${barred[@]}" | each barriers -D
list everywhere 'in_*' '*' | each barriers -v -D
list everywhere start_kernel 'with_*' | each barriers --trace -n

points() {
	ask "$1" --max-probes 1000 -D '*'
	ask "$1" -D '*%return'
	list twice split cloned namesake inlines:4 branches:2 scalars+4 values.c:146 | each "$1" -D
}
on_architectures points
