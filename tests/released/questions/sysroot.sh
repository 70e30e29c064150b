# shellcheck shell=bash disable=SC2016
# Commands that use the running kernel, against plain files that stand for /sys and /proc.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

tracing=root/sys/kernel/tracing
events=$tracing/kprobe_events

# note FILE INDEX OBJECT: the object's build id, as the kernel shows it.
note() {
	local id
	id=$(sqlite3 "$2.db" "SELECT build_id FROM objects WHERE name = '$3'")
	echo "mkdir -p ${1%/*} && echo 040000001400000003000000474E5500${id^^} | basenc -d --base16 >$1"
}

# written: shows what the commands since the last time wrote, and starts again.
written() {
	echo "cat $events && : >$events"
}

# have LINE...
have() {
	list "printf '%s\\n' ${*@Q} >$events"
}

ask kernel tick
note root/sys/kernel/notes kernel vmlinux
echo 'mkdir -p root/proc/sys/kernel && echo 6.12.0-fixture >root/proc/sys/kernel/osrelease'
list tick -l | each kernel
echo "mkdir -p $tracing && touch $tracing/tracing_on"
ask kernel tick
echo "touch $events"
ask kernel -l
ask kernel vfs_read file count
ask kernel --add 'account amount' -a clobber:3 -a 'vfs_write%return $retval'
ask kernel -q -P 'p:g/n type_show@net/open.c'
ask kernel -v tick
ask kernel tick
ask kernel --force tick
ask kernel --json 'both amount'
ask kernel --json tick
ask kernel two_xmit length
ask kernel -n panic
ask kernel -a panic -a nosuch
ask barriers allowed
ask barriers --json allowed
echo "echo 'p:other/unknown elsewhere+4 a=%di' >>$events"
list -l --list='probe:v*' | each kernel
ask kernel --list 'other:*'
ask kernel -l --filter '!tick*'
ask kernel --json -l
echo 'probedex -l'
written

list "printf '# saved\\r\\n  tick  \\r\\nvfs_read count # why' >good" "printf 'clobber\\n\\nnosuch\\n' >bad"
list bad absent /dev/null good | each kernel --add-from
echo "echo panic | $(ask kernel --add-from - -a clobber)"
written

some=('p:probe/a tick' 'p:probe/a clobber' 'r:probe/b tick' 'p:other/a tick')
for options in "-d '*'" "--del '*:*'" '-d other:a -d b' '-n -d b' '-q -d a' '-d c' "-d '!a'" '--json -d a' \
	'-i kernel.db -d a -a c=panic'; do
	have "${some[@]}"
	echo "probedex $options"
	written
done
have "${some[@]}"
echo "mkdir -p $tracing/events/probe/a $tracing/events/sched/switch && echo 1 >$tracing/events/probe/a/enable"
echo "probedex -d '*'"
echo 'probedex --json -d a'
ask kernel sched:switch=tick
written

note root/sys/module/two/notes/.note.gnu.build-id kernel two
echo 'echo live >root/sys/module/two/initstate'
list two_elsewhere helper | each kernel
note root/sys/module/two/notes/.note.gnu.build-id kernel net_one
ask kernel two_xmit
note root/sys/module/two/notes/.note.gnu.build-id kernel two
written

# The symbols, moved as KASLR would.
symbols=$(nm -n vmlinux | grep -E ' (_stext|_etext|tick|panic|clobber|vfs_read|type_show)$' |
	sed 's/^ffffffff81/ffffffff9a/')
clobber=$(awk '/clobber/ { print $1 }' <<<"$symbols")
mapfile -t symbols <<<"$symbols"
list "printf '%s\\n' ${symbols[*]@Q} >root/proc/kallsyms"
list "$clobber" "$(printf %x $((0x$clobber + 4)))" 1000 | each kernel --live --addr
cat <<END
probedex --live --addr $clobber
probedex 'vfs_read a=%di'
probedex type_show
probedex nosuch
probedex vfs_read:2
probedex 'vfs_read count'
probedex -D 'tick%return \$retval'
probedex --trace -n 'vfs_read a=%di b=+0(%si):string'
probedex -V vfs_read
END
written

cat <<'END'
PROBEDEX_PATH=kernel.db probedex -D 'vfs_read count'
PROBEDEX_PATH=barriers.db probedex -V vfs_read
mkdir -p root/var/lib/probedex && cp kernel.db modules.db root/var/lib/probedex
probedex -D 'three_xmit length jiffies'
probedex --check
mkdir -p root/lib/modules/6.12.0-fixture && cp source.db root/lib/modules/6.12.0-fixture/probedex.db
probedex -L clobber
rm -r root/lib root/var && mkdir -p .cache/probedex && cp kernel.db .cache/probedex
probedex --check
echo 0 >root/proc/sys/kernel/ftrace_enabled
probedex tick
mkdir root/sys/kernel/security && echo 'none integrity [confidentiality]' >root/sys/kernel/security/lockdown
rm root/sys/kernel/tracing/kprobe_events
probedex panic
END
