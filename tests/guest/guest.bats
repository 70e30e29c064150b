#!/usr/bin/env bats
# Real kernels in QEMU. STATIC_BUILD has the probedex that goes into the guests.

load ../helpers

setup() {
	need qemu-system-x86_64 busybox cpio
	[ -x "${STATIC_BUILD:=$TOP/build/static}/probedex" ] || missing "make STATIC=1 BUILD=build/static"
	cd "$BATS_TEST_TMPDIR" || return
}

# boot KERNEL SCRIPT [FILE...]
boot() {
	"$BATS_TEST_DIRNAME/boot" "$(kernel_dir "$1")" "$BATS_TEST_DIRNAME/$2" "$STATIC_BUILD/probedex" "${@:3}"
}

# Every check that the script has must have passed, and it must have said nothing else.
passes() {
	run boot "$@"
	echo "$output"
	[ "$status" = 0 ]
	assert_equal "$(grep -v '^ok ' <<<"$output")" ""
	[ "${#lines[@]}" -ge 5 ]
}

probes() {
	ln -s "$(kernel_index "$1")" index
	passes "$1" probes.sh index
}

safety() {
	ln -s "$(kernel_index "$1")" index
	ln -s "$(kernel_index "$2")" other-index
	cc -static -o hold-event "$BATS_TEST_DIRNAME/hold-event.c"
	passes "$1" safety.sh index other-index hold-event
}

copy_dummy() {
	find "$(kernel_dir "$1")/image" -name 'dummy.ko*' -exec cp {} . \;
	[ -f dummy.ko ] || xz -d dummy.ko.xz
}

# modules KERNEL INPUT...: the inputs are indexed, and must have vmlinux and dummy.ko.
modules() {
	probedex-index -q -o index "${@:2}"
	copy_dummy "$1"
	"$BATS_TEST_DIRNAME/build-module" "$(kernel_dir "$1")" .
	"$BATS_TEST_DIRNAME/build-module" "$(kernel_dir "$1")" rebuilt -Os
	probedex-index -q -o rebuilt-index rebuilt/workload.ko
	passes "$1" modules.sh index dummy.ko workload.ko rebuilt-index
}

values() {
	ln -s "$(kernel_index "$1")" index
	"$BATS_TEST_DIRNAME/build-module" "$(kernel_dir "$1")" .
	probedex-index -q -o workload-index workload.ko
	"$TOP/tests/values/cases.py" list >definitions
	boot "$1" values.sh index workload-index workload.ko definitions "$FIXTURES/values/values.c" >trace
	"$TOP/tests/values/cases.py" judge --complete <trace
}

traced() {
	ln -s "$(kernel_index "$1")" index
	DRIVER=traced "$BATS_TEST_DIRNAME/build-module" "$(kernel_dir "$1")" .
	probedex-index -q -o workload-index workload.ko
	copy_dummy "$1"
	passes "$1" traced.sh index workload-index workload.ko dummy.ko
}

tracing() {
	ln -s "$(kernel_index "$1")" index
	GUEST_CPUS=2 passes "$1" tracing.sh index
}

# The kernel takes at least 99.9% of the lines for DEFINITIONS random points with $vars.
acceptance() {
	local index accepted all count=${DEFINITIONS:-300}
	index=$(kernel_index "$1")
	# Some points have no code, or too many sites; a number keeps each event apart.
	"$BATS_TEST_DIRNAME/sample.py" "$index" $((count * 3 / 2)) 1 | awk '{ print "e" NR "=" $0 " $vars" }' >definitions
	probedex -q -i "$index" --max-probes=16 --batch definitions >lines 2>/dev/null || [ $? = 1 ]
	[ "$(cut -d' ' -f1 lines | uniq | wc -l)" -ge "$count" ]
	GUEST_SECONDS=$((300 + count)) boot "$1" accept.sh lines >verdict
	echo "# $1: $(cut -d' ' -f1 lines | uniq | wc -l) definitions; $(cat verdict)" >&3
	read -r accepted _ all _ < <(tail -n 1 verdict)
	[ "$all" = "$(wc -l <lines)" ]
	[ $((accepted * 1000)) -ge $((all * 999)) ]
}

@test "6.12: function, line, inline and return probes" { probes 6.12; }
# bats test_tags=long
@test "6.1: function, line, inline and return probes" { probes 6.1; }
@test "6.12: every kind of location gives the workload's value" { values 6.12; }
# bats test_tags=long
@test "6.1: every kind of location gives the workload's value" { values 6.1; }
@test "6.12: a module, before and after it is loaded" {
	modules 6.12 "$(kernel_dir 6.12)/vmlinux" "$(find "$(kernel_dir 6.12)/debug" -name dummy.ko)"
}
# bats test_tags=long
@test "6.12: a module of the whole package, before and after it is loaded" {
	modules 6.12 "$(kernel_dir 6.12)/debug"
}
# bats test_tags=long
@test "6.1: a module of the whole package, before and after it is loaded" {
	modules 6.1 "$(kernel_dir 6.1)/debug"
}
@test "6.12: changes are all or nothing" { safety 6.12 6.1; }
# bats test_tags=long
@test "6.1: changes are all or nothing" { safety 6.1 6.12; }
@test "6.12: --trace computes and shows the workload's values" { traced 6.12; }
# bats test_tags=long
@test "6.1: --trace computes and shows the workload's values" { traced 6.1; }
@test "6.12: --trace follows its tasks and leaves nothing" { tracing 6.12; }
# bats test_tags=long
@test "6.1: --trace follows its tasks and leaves nothing" { tracing 6.1; }
@test "6.12: the kernel accepts the lines" { acceptance 6.12; }
# bats test_tags=long
@test "6.1: the kernel accepts the lines" { acceptance 6.1; }

# bats test_tags=long
@test "arm64: lines made on another architecture give the right values" {
	need qemu-system-aarch64
	index=$(kernel_index 6.12-arm64)
	# shellcheck disable=SC2016
	{
		echo 'vfs_write count name=file->f_path.dentry->d_name.name:string'
		echo 'vfs_write%return $retval count'
		echo 'inline=file_ppos name=file->f_path.dentry->d_name.name:string'
		echo 'open=do_sys_openat2 filename:ustring init_uts_ns.name.sysname:string'
		probedex -q -i "$index" -L ksys_write | awk 'NR > 1 && $1 > 1 { print "ksys_write:" $1 " count" }'
	} | probedex -q -i "$index" --batch - >lines || [ $? = 1 ]
	passes 6.12-arm64 arm64.sh lines
}

# bats test_tags=long
@test "arm64: the kernel accepts the lines" {
	need qemu-system-aarch64
	acceptance 6.12-arm64
}

@test "6.12: the examples of the recipes and the README print what they show" {
	ln -s "$(kernel_index 6.12)" index
	cat "$TOP/README.md" "$TOP/docs/recipes.md" >pages
	"$BATS_TEST_DIRNAME/recipes.py" script pages >examples
	"$BATS_TEST_DIRNAME/boot" "$(kernel_dir 6.12)" examples "$STATIC_BUILD/probedex" index >printed
	run -0 "$BATS_TEST_DIRNAME/recipes.py" judge pages <printed
	assert_equal "$output" '6 examples are right'
}
