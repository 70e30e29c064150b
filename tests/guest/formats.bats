#!/usr/bin/env bats
# Addresses, names, flags, paths and buffers in a trace, and --print.
# bats file_tags=long

load guest

@test "6.12: formats and --print" { guest 6.12 formats; }
@test "5.10: formats and --print" { guest 5.10 formats; }
@test "newest: formats and --print" { guest newest formats; }
