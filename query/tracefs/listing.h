/* The kernel's probes, in the terms of the source. */
#ifndef QUERY_TRACEFS_LISTING_H
#define QUERY_TRACEFS_LISTING_H

#include "query/store/question.h"
#include "query/tracefs/kprobe_events.h"

/* Gives the probe's point. What the index cannot explain stays as the kernel has it. */
const char *live_probe_point(const struct kernel *kernel, struct question *question,
			     const struct live_probe *probe);

#endif
