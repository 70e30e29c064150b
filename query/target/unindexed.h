/* Definitions without an index: functions by /proc/kallsyms, and the kernel's own forms. */
#ifndef QUERY_TARGET_UNINDEXED_H
#define QUERY_TARGET_UNINDEXED_H

#include "query/events/event.h"
#include "query/target/kernel.h"

/* events_define() if the question has an index, and else what can be done without one. */
bool events_define_for(const struct kernel *kernel, struct question *question,
		       struct definition *definition, event_vec *events);

#endif
