/* The tracefs instance that records a trace. Its events are in a group of the same name. */
#ifndef QUERY_ENGINE_TRACEFS_INSTANCE_H
#define QUERY_ENGINE_TRACEFS_INSTANCE_H

#include "query/engine/budget.h"
#include "query/engine/leftovers.h"
#include "query/engine/tracefs/ring.h"

/* A record's flags for a hard interrupt, a soft one and an NMI. */
enum { IN_INTERRUPT = 0x08 | 0x10 | 0x40 };

/* Set the first three, and leave the rest zero. */
struct instance {
	struct question *question;
	const struct kernel *kernel;
	const char *name;

	struct tracefs_instance *handle;
	struct ring ring;
};

/* What an instance takes, without its probes. `buffer_kb` is for each CPU, or 0 for the default. */
struct demand instance_demand(const struct budget *budget, uint64_t buffer_kb);

/* Clears what killed runs left, and makes the instance. Remove it after a failure too. */
bool instance_make(struct instance *instance, const struct kprobe_events *file, uint64_t buffer_kb,
		   bool stack);

/* Writes to one of its files. */
bool instance_set(struct instance *instance, const char *name, const char *value);

/*
 * Adds a process's threads to a list such as set_event_pid, and the kernel adds their new children.
 * Older kernels apply that list only to the events that there are by now.
 */
bool instance_follow(struct instance *instance, const char *list, uint64_t pid);

/* `filter` may be NULL. */
bool instance_filter(struct instance *instance, const char *event, const char *filter,
		     bool without_self);

/* Opens its buffers, after which its tracer cannot be changed, and enables a group or GROUP/EVENT.
 */
bool instance_start(struct instance *instance, const char *events);
void instance_stop(struct instance *instance);

/* The records that its buffers had no room for. */
uint64_t instance_lost(const struct instance *instance, const struct kprobe_events *file);

/* Removes the instance with its events. Fails only if something is left. */
bool instance_remove(struct instance *instance, struct error *error);

#endif
