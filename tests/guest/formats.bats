#!/usr/bin/env bats
# Addresses, names, flags, paths and buffers in a trace, and --print.
# bats file_tags=long

load guest

@test "6.12: formats, --print and macros" { guest 6.12 formats + macros; }
# bats test_tags=matrix
@test "5.10: formats, --print and macros" { guest 5.10 formats + macros; }
# bats test_tags=matrix
@test "newest: formats, --print and macros" { guest newest formats + macros; }
