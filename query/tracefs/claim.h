/* Event names that no other event has. */
#ifndef QUERY_TRACEFS_CLAIM_H
#define QUERY_TRACEFS_CLAIM_H

#include "query/events/event.h"
#include "query/tracefs/kprobe_events.h"

/*
 * Makes the events' names distinct, and free in the kernel unless `file` is NULL. A name that is
 * taken is numbered if `force`, and else an error.
 */
bool events_claim_names(struct question *question, const struct kprobe_events *file, bool force,
			event_vec *events);

#endif
