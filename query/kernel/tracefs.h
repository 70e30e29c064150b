/* The kernel's kprobe_events: listing, adding and deleting. It is never truncated or mounted. */
#ifndef QUERY_KERNEL_TRACEFS_H
#define QUERY_KERNEL_TRACEFS_H

#include "query/kernel/kernel.h"

struct tracefs {
	const struct kernel *kernel;
	struct arena *arena;
	const char *directory; /* under the kernel's root */
	int fd;		       /* kprobe_events, locked, if it was opened for writing; or -1 */
};

/* Writing waits for any other probedex to finish. Close it after a failure too. */
bool tracefs_open(struct tracefs *tracefs, const struct kernel *kernel, bool writing,
		  struct arena *arena, struct error *error);
void tracefs_close(struct tracefs *tracefs);

const char *tracefs_path(const struct tracefs *tracefs, const char *name);

/* The text of one of its files. NULL on failure, with errno set. */
char *tracefs_read(const struct tracefs *tracefs, const char *name);

/* One line of kprobe_events. */
struct live_probe {
	const char *line;
	const char *group, *event, *place;
	bool on_return;
	string_vec argument_names;
};

typedef VEC(struct live_probe) live_probe_vec;

bool tracefs_list(const struct tracefs *tracefs, live_probe_vec *probes, struct error *error);

/* Whether an event of any kind, a tracepoint too, has this name. */
bool tracefs_has_event(const struct tracefs *tracefs, const char *group, const char *event);

/* Writes one command. Returns 0, or the kernel's errno with its explanation in `error`. */
int tracefs_write(const struct tracefs *tracefs, const char *line, struct error *error);

/* Deletes all of an event's probes, or none of them. */
bool tracefs_delete(const struct tracefs *tracefs, const char *group, const char *event,
		    struct error *error);

#endif
