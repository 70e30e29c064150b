#!/usr/bin/env bats
# Source that is embedded: its statements alone, and its check against the build.
# shellcheck disable=SC2016,SC2154

load logs

ODD=$FIXTURES/statements

# index_odd: builds the two files of the working directory, and embeds their statements.
index_odd() {
	gcc "${CODE_FLAGS[@]}" -w -Wl,-e,last -o vmlinux plain.c unbalanced.c "$@"
	reindex -q --embed-statements . vmlinux
}

# keeps FILE: the index has what the fixture says of itself, each on its own line.
keeps() {
	need jq
	diff <(sed -E 's/.*gone.*//; s|\(/\* cut \*/ |( |; s, (/\* cut \*/|// cut)$,,' "$ODD/$1") \
		<(query --json -L "$1" | jq -r '.text // ""')
}

embed() {
	reindex --embed-statements "$SOURCE" "$@" "$VMLINUX"
}

# moved FILE...: makes `tree`, in which those have one more line at their top.
moved() {
	cp -R "$SOURCE" tree
	(cd tree && sed -i '1i /* One more line. */' "$@")
}

@test "functions are kept whole, without comments, declarations and what was not compiled" {
	cp "$ODD"/*.c .
	index_odd
	rm ./*.c
	keeps plain.c
	query --check
}

@test "braces that macros hide lose no function, and add none" {
	cp "$ODD"/*.c .
	index_odd
	keeps unbalanced.c
}

@test "CRLF, a byte order mark and a missing last newline change nothing" {
	sed '1s/^/\xef\xbb\xbf/; s/$/\r/' "$ODD/plain.c" >plain.c
	head -c -1 "$ODD/unbalanced.c" >unbalanced.c
	index_odd
	keeps plain.c
	keeps unbalanced.c
}

@test "of assembly, the lines that have code are kept" {
	cp "$ODD"/*.c .
	printf '%s\n' '/* A remark. */' '.globl entry' '.type entry, @function' 'entry:' '	nop /* cut */' '	ret' '.size entry, . - entry' >entry.S
	index_odd entry.S
	rm entry.S
	assert_equal "$(query --json -L entry.S | jq -r '.text // "-"' | xargs)" '- - - - nop ret -'
}

@test "-L says which lines are left out, and -s still shows them" {
	cp "$ODD"/*.c .
	index_odd
	run -0 query -L "plain.c:$(SOURCE=$ODD line_of 'int err;' plain.c)+9"
	assert_equal "$(tail -n +2 <<<"$output" | cut -c 10-)" '	int err;
[4 lines left out: the index has statements only, and -s SRCDIR shows all]
	err = -22;
	if (first > 3 &&
[1 line left out]
	    second < 7)'
	prints null jq .text <(query --json -L plain.c:1+1)
	run -0 query -s . -L plain.c
	assert_contains "$output" 'with a brace'
	assert_lacks "$output" 'left out]'
}

@test "a pattern finds the same sites, and one for a comment says how to get the rest" {
	cp "$ODD"/*.c .
	index_odd
	prints "$(query -s . -D 'literals;sink=first*')" query -D 'literals;sink=first*'
	refuses 1 'the index has statements only, without comments, so give the whole source with -s' query -D 'literals;*cut*'
	query -s . -D 'literals;*cut*'
	run -1 query -s . -D 'literals;*absent*'
	assert_lacks "$output" 'statements only'
}

@test "--decode shows the statement at which the CPU stopped, from the index or -s" {
	local statement
	statement=$(grep -m 1 'return file->count' "$SOURCE/fs/open.c" | sed 's/^\t*//')
	oops >log
	prints "$(expected | sed "1a \\\\t\\t$statement")" added -s "$SOURCE" <log
	cp -R "$SOURCE/fs" .
	prints "$(expected)" added <log
	embed -q
	prints "$(expected | sed "1a \\\\t\\t$statement")" added <log
	assert_equal "$(query --decode --json log | jq -r '.frames[].statements[]')" "$statement"
	moved fs/open.c
	says 'fs/open.c is another version' query -s tree --decode log
	assert_lacks "$output" "$statement"
}

@test "--decode joins the lines of a statement, and no more" {
	local size statement
	cp "$ODD"/*.c .
	index_odd -O0
	size=$((0x$(nm -S vmlinux | awk '$4 == "control" { print $2 }')))
	seq 0 $((size - 1)) | xargs printf "RIP: 0010:control+0x%x/$(printf %#x $size)\n" >log
	run -0 added <log
	for statement in 'if (first > 3 && second < 7)' 'goto out;' 'else if ( first == 1)' 'return inlined(second);' 'sink = 2;' 'return err;'; do
		grep -qxF "		$statement" <<<"$output"
	done
}

@test "--info and the summary show the statements, --update notices them, and none come unasked" {
	(cd "$SOURCE" && reindex -q "$VMLINUX")
	assert_equal "$(query --info | grep -cE '^(statements|source) +[0-9]')" 0
	says 'source files take' embed --update
	query --info | grep -E '^statements +1 '
	says 'up to date' embed --update
	says 'source files take' reindex --update --embed-source "$SOURCE" "$VMLINUX"
	says 'source files take' embed --update
}

@test "the statements do not depend on the threads, or on where the tree is" {
	cp -R "$SOURCE" tree
	embed -q -j1
	probedex-index -q -j4 --embed-statements tree -o other.db "$VMLINUX"
	cmp own.db other.db
}

@test "a file of another version is not embedded, with either option" {
	moved fs/open.c
	for option in --embed-source --embed-statements; do
		says 'another version than the one that was built cannot be embedded: fs/open.c (' reindex $option tree "$VMLINUX"
		says 'only line numbers' query -L clobber
		query -D 'net/open.c;*'
		refuses 1 "give $option the source of this build" reindex --strict $option tree "$VMLINUX"

		# A later tree may have the right one.
		reindex -q --strict $option tree $option "$SOURCE" "$VMLINUX"
		assert_contains "$(query -L clobber)" 'consume(0)'
	done
}

@test "a tree of which most files differ is an error, and leaves the index as it was" {
	moved "${UNITS[@]}"
	embed -q
	cp own.db before.db
	refuses 1 'another version' reindex --embed-statements tree "$VMLINUX"
	refuses 1 'another version' reindex --embed-source tree "$VMLINUX"
	cmp own.db before.db
}

@test "what is no source tree is refused, and so are both options at once" {
	mkdir empty
	refuses 1 'give --embed-statements the top of the kernel' reindex --embed-statements empty "$VMLINUX"
	refuses 2 '--embed-statements takes a directory' reindex --embed-statements "$VMLINUX" "$VMLINUX"
	refuses 2 'not both' embed --embed-source "$SOURCE"
}

# packages INPUT...: makes the index that probedex-package gives the test's own.
packages() {
	dpkg-deb -x "$("$TOP/scripts/package/probedex-package" --format deb "$@")" root
	mv "root/lib/modules/$RELEASE/probedex.db" own.db
}

@test "probedex-package embeds the statements of Debian's source package" {
	need dpkg-deb xz
	mkdir -p deb/{DEBIAN,usr/src}
	printf '%s\n' 'Package: linux-source-6.12' 'Version: 6.12.0-3' 'Architecture: all' 'Maintainer: test' 'Description: test' >deb/DEBIAN/control
	chmod 755 deb/DEBIAN
	dpkg-deb -b deb empty.deb
	tar -C "$SOURCE" --transform 's/^[.]/linux-source-6.12/' -cJf deb/usr/src/linux-source-6.12.tar.xz .
	dpkg-deb -b deb source.deb
	packages source.deb "$VMLINUX"
	query --info | grep '^statements'
	assert_contains "$(query -L clobber)" 'consume(0)'
	mv own.db first.db
	packages --embed-statements "$SOURCE" "$VMLINUX"
	cmp own.db first.db
	refuses 1 'has none of the source files' "$TOP/scripts/package/probedex-package" empty.deb "$VMLINUX"
	refuses 2 'debug package too' "$TOP/scripts/package/probedex-package" source.deb
	refuses 2 'not both' "$TOP/scripts/package/probedex-package" --embed-source "$SOURCE" source.deb "$VMLINUX"
}

# bats test_tags=long
@test "probedex-package embeds the statements of Fedora's and SUSE's source packages" {
	local kind
	need dpkg-deb rpmbuild
	for kind in kernel-debuginfo-common-x86_64:debug/kernel-6.12/linux-6.12.0-3 kernel-source:linux-6.12.0-3; do
		printf '%s\n' "Name: ${kind%:*}" 'Version: 6.12.0' 'Release: 3' 'Summary: test' 'License: MIT' 'AutoReqProv: no' \
			'%description' test '%install' "mkdir -p %{buildroot}/usr/src/${kind#*:}" \
			"cp -R $SOURCE/. %{buildroot}/usr/src/${kind#*:}" '%files' '/usr/src/*' >source.spec
		rpmbuild -bb --quiet --nodeps --define "_topdir $PWD" --define '__os_install_post %{nil}' source.spec
		packages "$VMLINUX" RPMS/*/"${kind%:*}"-6*.rpm
		assert_contains "$(query -L clobber)" 'consume(0)'
	done
}
