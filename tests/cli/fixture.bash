# shellcheck shell=bash
# Builds the fixture kernel and its modules, and reads expected values from them with binutils.

load ../helpers

SOURCE=$FIXTURES/kernel
RELEASE=6.12.0-fixture
UNITS=(init.c fs/open.c net/open.c lib/fsopen.c)
CODE_FLAGS=("${FIXTURE_FLAGS[@]}" -O2 -mno-red-zone -mcmodel=kernel -fcf-protection=none)

# link_kernel OUTPUT FILE_OR_FLAG...: paths are absolute, or relative to the fixture's source.
link_kernel() {
	local image
	image=$(realpath -m "$1")
	(cd "$SOURCE" && gcc "${CODE_FLAGS[@]}" -T vmlinux.lds \
		-Wl,-e,_stext,--no-warn-rwx-segments -o "$image" "${@:2}")
}

# build_module OUTPUT NAME [FLAG...]
build_module() {
	local image
	image=$(realpath -m "$1")
	(cd "$FIXTURES" && gcc "${CODE_FLAGS[@]}" -r "-DNAME=$2" -o "$image" modules/module.c "${@:3}")
}

# Sets BUILT to a directory with vmlinux, two modules, and all.db, their index.
# It is made once for a run of bats, and tests do not change it.
build_fixture() {
	export BUILT=$BATS_SUITE_TMPDIR/cli
	export VMLINUX=$BUILT/vmlinux INDEX=$BUILT/all.db
	(
		flock 9
		[ ! -f "$INDEX" ] || exit 0
		mkdir -p "$BUILT"
		link_kernel "$VMLINUX" "${UNITS[@]}"
		build_module "$BUILT/net-one.ko" one
		build_module "$BUILT/two.ko" two
		probedex-index -q -o "$INDEX" "$BUILT"
	) 9>"$BUILT.lock"
}

setup_file() {
	need gcc nm readelf objdump objcopy
	build_fixture
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Asks the index that the test made with reindex, or else the shared one.
query() {
	local index=$BATS_TEST_TMPDIR/own.db
	[ -f "$index" ] || index=$INDEX
	probedex -i "$index" "$@"
}

reindex() {
	probedex-index -o "$BATS_TEST_TMPDIR/own.db" "$@"
}

# prints TEXT COMMAND...: it succeeds with exactly TEXT on stdout.
# shellcheck disable=SC2154
prints() {
	run --separate-stderr "${@:2}"
	echo "$stderr" >&2
	assert_equal "$output" "$1"
	assert_equal "$status" 0
}

# says TEXT COMMAND...: it succeeds, with TEXT on stderr.
says() {
	run --separate-stderr "${@:2}"
	assert_contains "$stderr" "$1"
	assert_equal "$status" 0
}

# fetches DEFINITION ARGUMENTS [OPTION...]: it has one site, with these fetch arguments.
fetches() {
	assert_equal "$(query "${@:3}" -D "$1" | cut -d' ' -f3-)" "$2"
}

assert_lacks() {
	[[ $1 != *"$2"* ]] || {
		printf 'expected not to find:\n%s\nin:\n%s\n' "$2" "$1" >&2
		return 1
	}
}

# line_of TEXT FILE: the number of the first line of a fixture source that holds TEXT.
line_of() {
	grep -nFm1 -- "$1" "$SOURCE/$2" | cut -d: -f1
}

# address_of SYMBOL [ELF]: in hexadecimal, one line for each symbol of the name, ascending.
address_of() {
	nm -n "${2:-$VMLINUX}" | awk -v name="$1" '$3 == name { print $1 }'
}

# from_stext ADDRESS
from_stext() {
	echo "_stext+$((0x$1 - 0x$(address_of _stext)))"
}

# offset_of FUNCTION PATTERN [ELF]: of the first instruction whose disassembly matches.
offset_of() {
	local address
	address=$(objdump --no-show-raw-insn "--disassemble=$1" "${3:-$VMLINUX}" |
		awk -v pattern="$2" '$1 ~ /^[0-9a-f]+:$/ && $0 ~ pattern { print $1; exit }')
	echo $((0x${address%:} - 0x$(address_of "$1" "${3:-}")))
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# overwrite FILE OFFSET BYTES, the last with printf's escapes.
overwrite() {
	printf %b "$3" | dd "of=$1" bs=1 "seek=$2" conv=notrunc status=none
}

# Runs a command with 256 MiB, and ends it if it hangs. ASan needs more address space than memory.
capped() (
	if grep -q __asan_init "$(command -v probedex)"; then
		export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}hard_rss_limit_mb=256
	else
		ulimit -v $((256 * 1024))
	fi
	exec timeout -v 60 "$@"
)

# write_note FILE ELF: the build id, as the kernel shows it.
write_note() {
	mkdir -p "${1%/*}"
	printf %b '\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0' "$(build_id "$2" | sed 's/../\\x&/g')" >"$1"
}

# load_module NAME ELF
load_module() {
	write_note "sys/module/$1/notes/.note.gnu.build-id" "$2"
	echo live >"sys/module/$1/initstate"
}

# boot_mock ELF: makes the working directory the root of a machine that runs this kernel.
boot_mock() {
	export PROBEDEX_SYSROOT=$PWD XDG_CACHE_HOME=$PWD/cache
	write_note sys/kernel/notes "$1"
	mkdir -p proc/sys/kernel
	echo "$RELEASE" >proc/sys/kernel/osrelease
}

# build_released_module OUTPUT NAME [RELEASE [FLAG...]]: one that says which kernel it is for.
build_released_module() {
	printf '__attribute__((section(".modinfo"), used)) static const char magic[] = "name=%s\\0vermagic=%s SMP";\n' \
		"$(basename "$1" .ko)" "${3:-$RELEASE}" >"$BATS_TEST_TMPDIR/modinfo.c"
	mkdir -p "$(dirname "$1")"
	build_module "$1" "$2" "$BATS_TEST_TMPDIR/modinfo.c" "${@:4}"
}

# make_deb DIRECTORY NAME FILE [OPTION...]
make_deb() {
	mkdir -p "$1/DEBIAN"
	printf '%s\n' "Package: $2" 'Version: 6.12.0-3' 'Architecture: all' 'Maintainer: test' 'Description: test' >"$1/DEBIAN/control"
	dpkg-deb "${@:4}" -b "$1" "$3" >/dev/null
}
