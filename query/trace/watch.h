/* A site that is traced. Each has a kernel event of its own, since each records other things. */
#ifndef QUERY_TRACE_WATCH_H
#define QUERY_TRACE_WATCH_H

#include "query/resolve/describe.h"
#include "query/resolve/event.h"
#include "query/resolve/reading.h"

#define TASK_FIELD "__task"

struct watch {
	const struct event *event;
	const struct probe *probe;
	struct spot spot;
	struct capture capture;
	VEC(struct reading) readings; /* for each of the event's columns */
	string_vec filter_fields;     /* NAME=FETCH:TYPE */
	const char *filter;	      /* or NULL */
	bool dropped;		      /* the filter can match none of its hits */
	bool filters_text;	      /* through a pointer, so of any length */
	bool counts_only; /* it is hit with the watch before it, whose records may be too large to
			     keep */
	bool texts_first; /* in its line, before all numbers */
	uint32_t max_active;

	/* Once the kernel has it: */
	const char *name;
	uint32_t *offsets; /* in a record, of each slot and then of the task's name */
	uint32_t size;	   /* of a record's fixed part */
	uint64_t hits;
	bool faulted;	  /* a read has, in some hit */
	uint64_t address; /* where it was last hit */
};

typedef VEC(struct watch) watch_vec;

/* `where` is the user's filter, or NULL. */
bool watches_plan(struct query *query, const event_vec *events, const char *where,
		  watch_vec *watches);

/* Gives return probes room for `given` calls, or with 0, for a machine with so many threads. */
void watches_set_max_active(watch_vec *watches, uint32_t given, uint64_t threads);

const char *watch_slot_name(struct arena *arena, uint32_t slot);

/* The line for kprobe_events. The watch must have its name. */
const char *watch_line(struct arena *arena, const struct watch *watch, const char *group);

#endif
