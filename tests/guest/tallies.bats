#!/usr/bin/env bats
# Tallies, durations, spans and tracepoints.

load guest

# bats test_tags=long
@test "6.12: tallies, durations, spans and tracepoints" { guest 6.12 tallies; }
# bats test_tags=matrix
@test "5.10: tallies, durations, spans and tracepoints" { guest 5.10 tallies; }
# bats test_tags=matrix
@test "newest: tallies, durations, spans and tracepoints" { guest newest tallies; }
