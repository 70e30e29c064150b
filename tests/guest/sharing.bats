#!/usr/bin/env bats
# Lines that share a kprobe, and kprobes that share an event.
# bats file_tags=long

load guest

@test "6.12: sharing changes no hit" { guest 6.12 sharing; }
# bats test_tags=matrix
@test "5.10: sharing changes no hit" { guest 5.10 sharing 'lines_*' shared_events shared_return_probes; }
# bats test_tags=matrix
@test "newest: sharing changes no hit" { guest newest sharing 'lines_*' shared_events shared_return_probes; }
