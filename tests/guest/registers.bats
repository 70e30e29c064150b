#!/usr/bin/env bats
# notrace sites and --watch.
# bats file_tags=long

load guest

@test "6.12: debug registers" { guest 6.12 registers; }
@test "5.10: debug registers" { guest 5.10 registers 'notrace_*' watch_a_variable watch_each_cpu 'watch_from*' 'registers_*'; }
@test "newest: debug registers" { guest newest registers 'notrace_*' watch_a_variable watch_each_cpu 'watch_from*' 'registers_*'; }
@test "6.12: notrace functions are armed under load" { FUNCTIONS=${FUNCTIONS:-100} guest 6.12 notrace; }
