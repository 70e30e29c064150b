# shellcheck shell=bash
# Debian's kernels, and what is made from them. That is kept beside each kernel, under a
# digest of the programs and sources that make it. Needs TOP, and probedex-index in PATH.

# Prints the directory of one of scripts/fetch-kernel's kernels.
kernel_dir() {
	"$TOP/scripts/fetch-kernel" "$1"
}

# Prints the top of its source tree.
kernel_source() {
	"$TOP/scripts/fetch-kernel" "$1" source
}

# made_once KERNEL NAME COMMAND... <KEY: prints the path of what `COMMAND... PATH` makes.
# It is made again only for another key. What has not been used for a day is removed.
made_once() {
	local shelf path
	shelf=$(kernel_dir "$1")/made || return
	path=$shelf/$(sha256sum | cut -c 1-16)-$2
	mkdir -p "$shelf"
	(
		flock 9
		if [ ! -e "$path" ]; then
			rm -rf "$path.new"
			"${@:3}" "$path.new" >&2 9>&- && mv "$path.new" "$path" || exit
		fi
		touch "$path"
		find "$shelf" -maxdepth 1 -name "*-$2" -mtime +0 -exec rm -rf {} +
	) 9>"$shelf/$2.lock" && echo "$path"
}

# kernel_index KERNEL [dummy|whole|statements]: prints the path of the index of its vmlinux,
# of that and dummy.ko, or of its whole debug package. It has macros if the kernel came with headers.
# With `statements`, it is of vmlinux and the modules for files, networks and block devices, and has their statements.
kernel_index() {
	local kernel inputs source modules
	kernel=$(kernel_dir "$1") || return
	case ${2:-} in
	whole) inputs=("$kernel/debug") ;;
	dummy) inputs=("$kernel/vmlinux" "$(find "$kernel/debug" -name dummy.ko)") ;;
	statements)
		source=$(kernel_source "$1") || return
		modules=$(echo "$kernel"/debug/usr/lib/debug/lib/modules/*/kernel)
		inputs=("$kernel/vmlinux" "$modules"/{fs,net,drivers/net/*.ko,drivers/block} --embed-statements "$source")
		;;
	*) inputs=("$kernel/vmlinux") ;;
	esac
	[ ! -d "$kernel/extra/usr/src" ] || inputs+=(--headers "$kernel/extra")
	made_once "$1" "${2:-vmlinux}.db" probedex-index -q "${inputs[@]}" -o <"$(command -v probedex-index)"
}

# kernel_workload KERNEL DRIVER [CFLAG]: prints the directory that has build-module's workload.ko.
kernel_workload() {
	{
		gcc --version
		cat "$TOP"/tests/guest/build-module "$TOP"/tests/fixtures/values/*.[ch] "$TOP/tests/fixtures/$2"/*.{c,h,py} 2>/dev/null || true
	} | made_once "$1" "$2${3:-}" build_workload "$1" "$2" "${3:-}"
}

build_workload() {
	DRIVER=$2 "$TOP/tests/guest/build-module" "$(kernel_dir "$1")" "$4" "$3"
}

# Prints the path of a static probedex for arm64, built from this tree with that kernel's libraries.
probedex_for_arm64() {
	local root build=${STATIC_BUILD:-$TOP/build/static}/arm64
	root=$(kernel_dir 6.12-arm64)/extra || return
	mkdir -p "$build"
	PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig \
		flock "$build" make -s -C "$TOP" "-j$(nproc)" "BUILD=$build" CC=aarch64-linux-gnu-gcc CFLAGS='-O1 -Werror' \
		"CPPFLAGS=-idirafter $root/usr/include" "LDFLAGS=-L$root/usr/lib/aarch64-linux-gnu" "$build/static/probedex" >&2 &&
		echo "$build/static/probedex"
}

# install_library BUILD PREFIX: installs what is built there, as it is.
install_library() {
	env -u MAKEFLAGS make -s -C "$TOP" -o all "BUILD=$1" "PREFIX=$2" install
}
