# shellcheck shell=bash
# What the tests of exports make from a real kernel. Needs what tests/guest/kernels.bash does.

# stuck_files KERNEL DIRECTORY: puts there the modules that stuck.sh loads.
stuck_files() {
	local module
	for module in qemu_fw_cfg dummy; do
		xz -dcf "$(find "$(kernel_dir "$1")/image" -name "$module.ko*")" >"$2/$module.ko"
	done
	cp "$(kernel_workload "$1" stuck)/workload.ko" "$2"
}

# kernel_dump KERNEL: prints the path of a dump of that kernel, which stuck.sh has crashed.
kernel_dump() {
	cat "$TOP/tests/export/stuck.sh" "$(kernel_workload "$1" stuck)/workload.ko" |
		made_once "$1" vmcore make_dump "$1"
}

make_dump() {
	local files=$2.files
	mkdir -p "$files"
	stuck_files "$1" "$files"
	GUEST_DUMP=$2 "$TOP/tests/guest/boot" "$(kernel_dir "$1")" "$TOP/tests/export/stuck.sh" "$files"/*.ko >/dev/null
	rm -r "$files"
	[ "$1" != 6.12-arm64 ] || { chmod u+w "$2" && "$TOP/tests/export/map_page_table.py" "$2"; }
}

# kernel_export KERNEL: prints a directory for compare.py, which also has the `index` that was exported.
kernel_export() {
	cat "$(command -v probedex-index)" "$(command -v probedex-export)" <(kernel_dump "$1") |
		made_once "$1" export make_export "$1"
}

make_export() {
	local kernel workload modules id
	kernel=$(kernel_dir "$1") workload=$(kernel_workload "$1" stuck)/workload.ko
	mkdir -p "$2"
	cp -Rs "$kernel/debug/usr/lib/debug" "$2/original"
	modules=$(echo "$2"/original/lib/modules/*)
	id=$(readelf -n "$workload" | sed -n 's/.*Build ID: //p')
	mkdir -p "$2/original/.build-id/${id:0:2}"
	ln -s "$workload" "$2/original/.build-id/${id:0:2}/${id:2}.debug"
	ln -s "$workload" "$modules/workload.ko"
	ln -s "$(kernel_dump "$1")" "$2/vmcore"
	find "$modules" \( -name dummy.ko -o -name qemu_fw_cfg.ko \) -print0 | xargs -0 probedex-index -q -o "$2/index" "$kernel/vmlinux" "$workload"
	probedex -q -i "$2/index" --export "$2/export" --image "$kernel/vmlinuz"
	probedex -q -i "$2/index" --export "$2/bare" --no-image
}

in_debian_13() {
	"$TOP/scripts/debian-13" "$@"
}

# plugin_host KERNEL: prints a directory whose `environment` gives a shell of Debian 13 an installed
# probedex, that kernel's index, an empty cache, and a vmcore in its working directory.
plugin_host() {
	local made host
	made=$(kernel_export "$1") host=$made/host
	mkdir -p "$host"
	env -u MAKEFLAGS make -s -C "$TOP" -o all "BUILD=$(dirname "$(command -v probedex)")" "PREFIX=$host" "PYTHONDIR=$host/python" install
	ln -sf "$made/vmcore" "$host/vmcore"
	cat >"$host/environment" <<-END
		export PATH='$host/bin':\$PATH PYTHONPATH='$host/python' PROBEDEX_PATH='$made/index'
		mkdir -p /var/cache/probedex/debug && mount -t tmpfs -o mode=700 none /var/cache/probedex/debug
		cd '$host'
	END
	echo "$host"
}

# run_with_drgn KERNEL SCRIPT: in a guest whose tasks stuck.sh has blocked, with Debian 13's drgn.
run_with_drgn() {
	local host
	host=$(plugin_host "$1")
	mkdir -p "$host"/{files,tree}
	stuck_files "$1" "$host/files"
	# shellcheck disable=SC2016
	in_debian_13 sh -ec 'cd "$0/tree"; cp -R --parents /usr/bin/drgn /usr/bin/python3* /usr/lib/python3* .
		ldd /usr/bin/python3 /usr/lib/python3*/*/*.so ../bin/probedex-export | grep -o "/[^ :]*" | grep -v python3 |
			grep ^/.*lib | sort -u | xargs cp -L --parents -t .' "$host"
	cp "$host"/bin/probedex{,-export} "$host/files"
	cp -R "$host"/python/* "$host/tree/usr/lib/python3/dist-packages"
	{
		# shellcheck disable=SC2016
		echo 'STAYS_UP=1 . ./stuck.sh; export PATH=$PATH:/usr/bin PROBEDEX_PATH=/test/index; set -e'
		cat "$2"
	} >"$host/script"
	GUEST_TREE=$host/tree GUEST_MIB=2048 "$TOP/tests/guest/boot" "$(kernel_dir "$1")" "$host/script" "$host"/files/* \
		"$TOP/tests/export/stuck.sh" "$host/../index"
}
