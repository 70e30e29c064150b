#!/usr/bin/env bats
# Tallies, durations, spans and tracepoints.

load guest

@test "6.12: tallies, durations, spans and tracepoints" { guest 6.12 tallies; }
# bats test_tags=long
@test "5.10: tallies, durations, spans and tracepoints" { guest 5.10 tallies; }
# bats test_tags=long
@test "newest: tallies, durations, spans and tracepoints" { guest newest tallies; }
