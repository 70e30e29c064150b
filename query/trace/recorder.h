/*
 * What a trace puts into the kernel: a group of events, and an instance of the same
 * name that records them. Both are made and removed under the lock on kprobe_events,
 * and in between the reader's open files keep the instance from being removed. So
 * one that can be removed was left by a run that was killed.
 */
#ifndef QUERY_TRACE_RECORDER_H
#define QUERY_TRACE_RECORDER_H

#include "query/kernel/tracefs.h"
#include "query/trace/reader.h"
#include "query/trace/watch.h"

/* A record's flags for a hard interrupt, a soft one and an NMI. */
enum { IN_INTERRUPT = 0x08 | 0x10 | 0x40 };

struct recorder_options {
	u64_vec pids;	    /* with their threads and children; none for every task but this one */
	uint64_t buffer_kb; /* for each CPU; 0 for the default */
	bool stack;
};

/* Set the first three, and leave the rest zero. */
struct recorder {
	struct query *query;
	const struct kernel *kernel;
	watch_vec *watches;

	const char *name;
	struct tracefs_instance *instance;
	struct reader reader;
	struct watch **by_id; /* of an event; UINT16_MAX + 1 of them */
	uint32_t pid_offset, flags_offset, ip_offset;
	uint32_t stack_id, callers_offset; /* of the event that follows a hit with its stack */
};

/* Names the group and the watches, which is all that a dry run needs. */
void recorder_name(struct recorder *recorder);

/* Clears what killed runs left, sets all up, and starts. Close it after a failure too. */
bool recorder_open(struct recorder *recorder, const struct recorder_options *options);

/* What was recorded can still be read. */
void recorder_stop(struct recorder *recorder);

struct losses {
	uint64_t lost;	 /* records that the buffer had no room for */
	uint64_t missed; /* hits at which the kernel could not run the probe */
};

bool recorder_losses(const struct recorder *recorder, struct losses *losses);

/* Removes everything. Fails only if something is left. */
bool recorder_close(struct recorder *recorder, struct error *error);

#endif
