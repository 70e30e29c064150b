/* Values of the running kernel, read once and without a probe. */
#ifndef QUERY_TRACE_SNAPSHOT_H
#define QUERY_TRACE_SNAPSHOT_H

#include "query/trace/addresses.h"
#include "query/trace/hit.h"

struct snapshot {
	struct datum value;
	const char *c_type; /* or "" */
};

/*
 * The question's back end must be BPF. The argument's names are those of -m's module and vmlinux.
 */
bool snapshot_take(struct question *question, struct addresses *addresses,
		   const struct argument *argument, struct snapshot *snapshot);

/* The same for a value that is resolved already, at a site without code. */
bool snapshot_read(struct question *question, struct addresses *addresses, const struct site *site,
		   const struct display *display, struct datum *value);

#endif
