#!/usr/bin/env bats
# Addresses, names, flags, paths and buffers in a trace, and --print.

load guest

# bats test_tags=long
@test "6.12: formats and --print" { guest 6.12 formats; }
# bats test_tags=long
@test "5.10: formats and --print" { guest 5.10 formats; }
# bats test_tags=long
@test "newest: formats and --print" { guest newest formats; }
