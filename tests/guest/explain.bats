#!/usr/bin/env bats
# --step and --why.

load guest

@test "6.12: --step" { guest 6.12 steps values loops 'choosing*' 'nested*' recursion interrupts 'lines*'; }
@test "6.12: --why finds where errors begin" { guest 6.12 why many_failures; }
# bats test_tags=long
@test "6.12: --why and --step, in full" {
	guest 6.12 why trails doubts 'the_*' a_running_process 'what*' 'nothing*'
	guest 6.12 steps soak
}
# bats test_tags=long
@test "newest: --why and --step" {
	guest newest why trails the_line_that_decided many_failures
	guest newest steps values loops 'choosing*' 'nested*' recursion interrupts
}
# bats test_tags=long
@test "5.10: --why without fprobes, and --step" {
	guest 5.10 why
	guest 5.10 steps values loops 'nested*' recursion
}
