#!/usr/bin/env bats
# notrace sites and --watch.

load guest

@test "6.12: debug registers" { guest 6.12 registers notrace_values watch_a_variable; }
# bats test_tags=long
@test "6.12: debug registers, in full" {
	guest 6.12 registers notrace_counts notrace_refusals watch_each_cpu steps_and_trails pivot_root watch_some_tasks watch_kinds 'watch_from*' 'registers_*' 'a_module*'
}
# bats test_tags=long
@test "5.10: debug registers" { guest 5.10 registers 'notrace_*' watch_a_variable watch_each_cpu 'watch_from*' 'registers_*'; }
# bats test_tags=long
@test "newest: debug registers" { guest newest registers 'notrace_*' watch_a_variable watch_each_cpu 'watch_from*' 'registers_*'; }
# bats test_tags=long
@test "6.12: notrace functions are armed under load" { FUNCTIONS=${FUNCTIONS:-100} guest 6.12 notrace; }
