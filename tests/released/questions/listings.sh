# shellcheck shell=bash disable=SC2016
# Lines, functions, addresses, completion and --batch.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

ranges=(vfs_read{,:2,:2-4,:2+2,:4-2,:99,@fs/open.c} fs/open.c{:13-20,:29+5,:60} open.c:1 type_show{,@net/open.c}
	account split two_xmit nosuch 'vfs_*' '')
list "${ranges[@]}" | each kernel -L
list "${ranges[@]}" net/open.c | each source --line
list vfs_read fs/open.c account | each kernel -s src -L
echo 'cd src && probedex -i ../kernel.db -L clobber'
ask kernel -m two -L helper
list start_kernel everywhere with_bug | each barriers -L

list '*' 'vfs_*' '!*_* & !c*' '(tick | panic) & t*' account 'two_*' nosuch '(' | each kernel -F
ask kernel --funcs=tick
ask kernel --funcs 'c*'
ask kernel -F --filter '*show'
ask kernel -m two -F
ask modules -m three -F

list tick{,+0,+4,+0x4/0x10} charge+{0,5,a} charge_product+8 with_cold.cold+4 type_show+0 jiffies{,+4} \
	{0x,}ffffffff81000010 0 _stext+0x20 nosuch+1 tick+zz 'two_xmit+0x4/0x30 [two]' two:two_xmit+4 '' |
	each kernel --addr
list 0 14 .text+4 .text.other+1 helper+1 two_xmit+0x10 opened+0 'two_xmit+0x4/0x30 [two]' ffff | each kernel -m two --addr
ask kernel --addr tick+0 --addr clobber+4
list start_kernel+5 in_noinstr+0 outside+0 | each barriers --addr
questions() {
	local function
	for function in computed pieces inlines; do
		ask "$1" --addr=$function+0x{0,4,8,c,10,18,20,28}
	done
	ask "$1" --addr head+8
	list twice inlines branches values.c:100-130 | each "$1" -L
}
on_architectures questions

list function={,vfs,acc,two,nosuch} module={,n} variable=x function | each kernel --complete
list type={,n} macro={O_,nosuch} tracepoint= | each wide --complete
ask kernel -i modules.db --complete module=t
ask kernel --return --addr clobber+0xc
list "printf 'tick+0x4\\nnosuch\\nffffffff81000010\\n' | $(ask kernel --addr -)"
list "printf 'tick+0x4\\nnosuch\\n' | $(ask kernel --json --addr -)"

for json in --quiet --json; do
	list everything tight 'union odd' sign wide port node_t atomic private 'struct file *' opaque int \
		hodler 'file->next' | each wide $json --type
	list target helper jumps consume two:helper nobody_calls 'vfs_*' nosuch | each wide $json --callers
	list various helper target two_xmit | each wide $json --callees
done

cat <<'END'
printf '\357\273\277tick\r\n# a comment\r\n\r\n  vfs_read count # why\naccount amount\ntick' >good
printf 'tick\n\nnosuch\ntick:\ntick\0 x\nvfs_read cuont\nclobber\n' >bad
probedex -i kernel.db --batch good
probedex -i kernel.db --batch - <good
probedex -i kernel.db -q --missing skip --batch good
probedex -i kernel.db --batch bad
probedex -i kernel.db --batch - <bad
probedex -i kernel.db --batch bad --batch good
probedex -i kernel.db --json --batch good
probedex -i kernel.db --json --batch bad
probedex -i kernel.db --batch /dev/null
probedex -i kernel.db --batch absent
probedex --batch good
END
