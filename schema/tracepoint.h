/* What only an object's data says of its tracepoints' events, and of the kernel's system calls. */
#ifndef SCHEMA_TRACEPOINT_H
#define SCHEMA_TRACEPOINT_H

#include "schema/codec.h"

/* A field whose elements follow the record. The record has only where they are, and their size. */
struct dynamic_field {
	const char *name;
	const char *element; /* the type, as the source spells it */
};

/* An event's record is a `struct trace_event_raw_CLASS`. Several events may be of one class. */
struct stored_event {
	const char *name, *system, *class;
	VEC(struct dynamic_field) dynamic;
};

struct stored_system_call {
	const char *name;
	uint32_t number;
};

struct tracepoints {
	VEC(struct stored_event) events;	     /* by name */
	VEC(struct stored_system_call) system_calls; /* by number; only for x86-64 and arm64 */
};

void code_tracepoints(struct codec *codec, struct tracepoints *tracepoints);

#endif
