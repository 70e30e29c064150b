#!/usr/bin/env bats
# Whom --trace follows, and what it leaves.
# bats file_tags=long

load guest

@test "6.12: --trace follows its tasks and leaves nothing, on 2 CPUs" { guest 6.12 tracing; }
# bats test_tags=matrix
@test "6.1: --trace follows its tasks and leaves nothing" { GUEST_CPUS=1 guest 6.1 tracing; }
# bats test_tags=matrix
@test "5.10: --trace follows its tasks and leaves nothing, on 2 CPUs" { guest 5.10 tracing; }
# bats test_tags=matrix
@test "newest: --trace follows its tasks and leaves nothing, on 2 CPUs" { guest newest tracing; }

@test "6.12: return probes for many calls and functions" { guest 6.12 returns; }
# bats test_tags=matrix
@test "5.10: return probes for many calls and functions" { guest 5.10 returns; }
# bats test_tags=matrix
@test "6.1: return probes for many calls and functions" { guest 6.1 returns; }
# bats test_tags=matrix
@test "newest: return probes for many calls and functions" { guest newest returns; }
