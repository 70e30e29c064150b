/* Giving the kernel one probe, with what the index knows about its refusals. */
#ifndef QUERY_KERNEL_PROBE_H
#define QUERY_KERNEL_PROBE_H

#include "query/kernel/kprobe_events.h"
#include "query/kprobe/fetch.h"
#include "query/sites/site.h"

/* What kernels before 5.4 may lack. */
enum kprobe_feature {
	FEATURE_SHARED_EVENTS = 1, /* without it, a further probe of an event replaces the first */
	FEATURE_CONSTANTS = 2,
	FEATURE_ARRAYS = 4,
	FEATURE_USER_MEMORY = 8,
};

/* Those that the README of tracefs tells of; all if there is none. */
unsigned kprobe_features(const struct kprobe_events *file);

/* Fails if a line, which may be a further one of its event, needs more than these features. */
bool probe_check(struct question *question, unsigned features, const struct kprobe_line *line,
		 bool further);

bool probe_write(struct question *question, const struct kprobe_events *file,
		 const struct site *site, const struct kprobe_line *line);

#endif
