#!/usr/bin/env bats
# The table `calls` beside objdump.

load ../helpers

# agrees KERNEL OBJDUMP [BYTES]
agrees() {
	need python3 "$2"
	"$BATS_TEST_DIRNAME/calls.py" "$2" "$(kernel_dir "$1")/vmlinux" "$(kernel_index "$1")" vmlinux "${@:3}"
}

@test "the calls of a module, which has relocations in their place" {
	need python3 objdump
	"$BATS_TEST_DIRNAME/calls.py" objdump "$(find "$(kernel_dir 6.12)/debug" -name dummy.ko)" "$(kernel_index 6.12 dummy)" dummy
}

@test "--check takes every record of a real kernel, with the returns of its notrace code" {
	probedex -q -i "$(kernel_index 6.12 dummy)" --check
}

# bats test_tags=long
@test "all calls of 6.12" { agrees 6.12 objdump; }
# bats test_tags=long
@test "the calls in 2 MB of arm64's code" { agrees 6.12-arm64 aarch64-linux-gnu-objdump 2000000; }
