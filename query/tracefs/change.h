/* Deleting and adding events. Either all the new events are added, or none. */
#ifndef QUERY_TRACEFS_CHANGE_H
#define QUERY_TRACEFS_CHANGE_H

#include "query/events/event.h"
#include "query/tracefs/kprobe_events.h"

/* What a change tells its caller on the way. `deleted` and `is_interrupted` may be NULL. */
struct change_observer {
	void (*deleted)(void *context, const char *group, const char *event);

	/* This is called for each failure but the one that is returned. */
	void (*failed)(void *context, const struct error *error);

	/* This is asked after each probe. If it says yes, what was added is taken back. */
	bool (*is_interrupted)(void *context);
	void *context;
};

/* Set the members up to `file`, and that to KPROBE_EVENTS_CLOSED. */
struct change {
	const struct kernel *kernel;
	struct question *question;
	string_vec deletions; /* filters on the names of events */
	event_vec events;
	uint64_t max_memory; /* bytes of the kernel's, or 0 for the default */
	bool force, dry_run;
	bool deletes_all_or_none; /* as far as can be known beforehand */

	struct kprobe_events file;
	live_probe_vec doomed; /* one probe of each event to delete */
};

/* Checks the change against the kernel, and waits for the lock. Nothing is changed yet. */
bool change_prepare(struct change *change);

/* Deletes first. An event that cannot be deleted does not keep the others, but nothing is added. */
bool change_commit(struct change *change, const struct change_observer *observer);

void change_end(struct change *change);

#endif
