#!/usr/bin/env bats
# Rust's units answer to names of their own, and never to C's.
# shellcheck disable=SC2016,SC2154

load fixture

setup_file() {
	need gcc clang nm
	cd "$BATS_FILE_TMPDIR" || return
	export VMLINUX=$PWD/vmlinux INDEX=$PWD/mixed.db WITHOUT=$PWD/c.db
	clang --target=x86_64-linux-gnu -O1 -Xclang -disable-llvm-passes -Wno-override-module -c "$FIXTURES/rust/crate.ll"
	link_kernel c-only "${UNITS[@]}"
	link_kernel "$VMLINUX" "${UNITS[@]}" "$PWD/crate.o"
	probedex-index -q -o "$WITHOUT" c-only
	probedex-index -q --strict -o "$INDEX" "$VMLINUX"
}

# same OPTION...: the answer, warnings included, is that of the kernel without Rust.
same() {
	assert_equal "$(query "$@" 2>&1)" "$(probedex -i "$WITHOUT" "$@" 2>&1)"
	query "$@"
}

@test "Rust's functions, types and statics leave C's answers alone" {
	same -D 'consume value' -D 'tick jiffies' -D consume%return
	same -D 'tic*' -D 'con*me'
	same -V consume
	same -s "$SOURCE" -L consume
	same -D 'consume a=*(char *)value b=((struct file *)value)->position'
	fetches 'consume a=*(char *)value b=((struct file *)value)->position' 'a=+0(%di):s8 b=+0(%di):s64'
}

@test "a Rust function is named by its path, or bare if C can call it" {
	prints 'p:probe/own _RNvNtC6driver2io7consume+0 value=%di:s32' query -D 'own=driver.io.consume value'
	prints 'p:probe/inlined _RNvNtC6driver2io7consume+0' query -D inlined=driver.io.Reader.tick
	fetches 'rust_exported letter' 'letter=%di:x32'
	assert_contains "$(query -V driver.io.consume)" $'i32\tvalue'
	assert_contains "$(query --addr _RNvNtC6driver2io7consume+0)" 'driver.io.consume at rust/driver.rs:8'
}
