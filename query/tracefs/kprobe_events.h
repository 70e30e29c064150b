/* The kernel's kprobe_events: listing, adding and deleting. It is never truncated or mounted. */
#ifndef QUERY_TRACEFS_KPROBE_EVENTS_H
#define QUERY_TRACEFS_KPROBE_EVENTS_H

#include "query/target/kernel.h"

/* What it means if root may not open a file of tracefs. */
#define LOCKED_DOWN \
	"the kernel is locked down, and allows no kprobes; boot without lockdown=confidentiality"

struct kprobe_events {
	const struct kernel *kernel;
	struct arena *arena;
	const char *directory; /* under the kernel's root */
	int fd;		       /* kprobe_events, locked, if it was opened for writing; or -1 */
};

#define KPROBE_EVENTS_CLOSED { .fd = -1 }

/* Opening to write waits for any other probedex, and needs a close, after a failure too. */
bool kprobe_events_open(struct kprobe_events *file, const struct kernel *kernel, bool writing,
			struct arena *arena, struct error *error);
void kprobe_events_close(struct kprobe_events *file);

const char *kprobe_events_path(const struct kprobe_events *file, const char *name);

/* The text of one of its files. NULL on failure, with errno set. */
char *kprobe_events_read(const struct kprobe_events *file, const char *name);

/* One line of kprobe_events. */
struct live_probe {
	const char *line;
	const char *group, *event, *place;
	bool on_return;
	string_vec argument_names;
};

typedef VEC(struct live_probe) live_probe_vec;

bool kprobe_events_list(const struct kprobe_events *file, live_probe_vec *probes,
			struct error *error);

/* What the kernel has counted for one probe. */
struct probe_count {
	uint64_t event; /* the number that the name of its event ends in */
	uint64_t hits, missed;
};

typedef VEC(struct probe_count) probe_count_vec;

/* Gives the counts of the events that are named by a prefix and a number. */
bool kprobe_events_counts(const struct kprobe_events *file, const char *prefix,
			  probe_count_vec *counts, struct error *error);

/* Whether an event of any kind, a tracepoint too, has this name. */
bool kprobe_events_has_event(const struct kprobe_events *file, const char *group,
			     const char *event);

/* Looks in every instance of tracefs. Whether perf records the event does not show. */
bool kprobe_events_is_enabled(const struct kprobe_events *file, const char *group,
			      const char *event);

/* Writes one command. Returns 0, or the kernel's errno with its explanation in `error`. */
int kprobe_events_write(const struct kprobe_events *file, const char *line, struct error *error);

/* Deletes all of an event's probes, or none of them. */
bool kprobe_events_delete(const struct kprobe_events *file, const char *group, const char *event,
			  struct error *error);

#endif
