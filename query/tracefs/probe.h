/* Giving the kernel one probe, with what the index knows about its refusals. */
#ifndef QUERY_TRACEFS_PROBE_H
#define QUERY_TRACEFS_PROBE_H

#include "query/kprobe/fetch.h"
#include "query/sites/site.h"
#include "query/tracefs/kprobe_events.h"

bool kprobes_are_supported(const struct kprobe_events *file, struct error *error);

bool probe_write(struct question *question, const struct kprobe_events *file,
		 const struct site *site, const struct kprobe_line *line);

#endif
