#!/usr/bin/env bats
# notrace sites and --watch.
# bats file_tags=long

load guest

@test "6.12: debug registers" { guest 6.12 registers; }
# bats test_tags=matrix
@test "5.10: debug registers" { guest 5.10 registers 'notrace_*' watch_a_variable watch_each_cpu 'watch_from*' 'registers_*'; }
# bats test_tags=matrix
@test "newest: debug registers" { guest newest registers 'notrace_*' watch_a_variable watch_each_cpu 'watch_from*' 'registers_*'; }
@test "6.12: some notrace functions are armed under load" { FUNCTIONS=24 guest 6.12 notrace; }
# bats test_tags=matrix
@test "6.12: 300 notrace functions are armed under load" { guest 6.12 notrace; }
