# shellcheck shell=bash disable=SC2016
# Help, bad usage, bad indexes, and the indexer.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

list {probedex,probedex-index}' '{--help,-h,--version,--nonsense}
list probedex{,' -D',' -Z',' --info',' -x /bin/true main',' --exec /bin/true main',' --cache -D tick'}
while read -ra options; do
	ask kernel "${options[@]}"
done <<'END'
-D tick -V tick
-D vfs_read count
-d tick -L tick
-q -v -D tick
--max-probes 0 -D tick
--missing guess -D tick
--externs -D tick
--range -D tick
--live -D tick
--filter x -D tick
--trace -D tick
--stack -D tick
--where x -V tick
END

cat <<'END'
probedex -i kernel.db -D tick >/dev/full
probedex -i absent.db -D tick
probedex -i src/fs/open.c -D tick
: >empty.db && probedex -i empty.db -D tick
cp kernel.db later.db && sqlite3 later.db 'PRAGMA user_version = 99' && probedex -i later.db -D tick
cp kernel.db cut.db && sqlite3 cut.db 'DELETE FROM blocks WHERE id >> 56 = 6' && probedex -i cut.db --check
cp kernel.db bad.db && sqlite3 bad.db 'UPDATE blocks SET data = zeroblob(20)' && probedex -i bad.db -D tick
probedex -i bad.db --json --check
printf 'int first(int number)\n{\n\treturn number;\n}\n' >tiny.c
gcc -g -O2 -nostdlib -static -fcf-protection=none -Wl,-e,first,--build-id=0x0123456789abcdef -o vmlinux tiny.c
probedex-index --best -o tiny.db vmlinux
probedex -i tiny.db -D 'first number'
probedex-index -u -o tiny.db vmlinux
probedex-index -q --update --strict --jobs 2 --output tiny.db vmlinux
probedex-index -v -j 1 -o tiny.db vmlinux
probedex-index --verbose -o tiny.db vmlinux 2>/dev/null
probedex-index --quiet --embed-source . -o tiny.db vmlinux && mv tiny.c moved.c
probedex -i tiny.db -L first | grep -o 'return.*'
probedex-index -q --embed-source nowhere -o tiny.db vmlinux
probedex-index -q --strict --embed-source src -o tiny.db vmlinux
echo CONFIG_KPROBES=y >config && probedex-index -q --config config -o tiny.db vmlinux
probedex -i tiny.db -D 'first $arg1'
probedex-index --config moved.c -o tiny.db vmlinux
probedex-index --headers src -o tiny.db vmlinux
probedex-index -j 0 -o tiny.db vmlinux
probedex-index -o tiny.db absent
probedex-index -o tiny.db moved.c
probedex-index -o tiny.db src
probedex-index -o moved.c vmlinux
probedex-index -o nowhere/tiny.db vmlinux
probedex-index --release 1.2.3 -o tiny.db
probedex -q -k vmlinux -D 'first number'
probedex --vmlinux vmlinux -F
probedex -k vmlinux -i kernel.db -F
probedex -k moved.c -F
probedex -k absent -F
END
