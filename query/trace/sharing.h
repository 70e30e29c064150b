/* The events of the tracefs engine, and the line that adds each probe to its event. */
#ifndef QUERY_TRACE_SHARING_H
#define QUERY_TRACE_SHARING_H

#include "query/trace/probes.h"

/* The field of a shared event that holds the number of the probe. */
#define PROBE_FIELD "__probe"

struct trace_event {
	const char *name;
	uint32_t first; /* the number of its first probe */
	bool shared;
	VEC(struct format) formats; /* of the slots of a shared one */

	/* In its records: */
	uint32_t probe_offset, ip_offset;
};

typedef VEC(struct trace_event) trace_event_vec;

struct event_naming {
	const char *group;
	const char *prefix; /* of each event's name, which ends in its number */
	uint32_t max_active;
};

/* These give each probe its `line` and `event`. */
trace_event_vec events_one_each(struct question *question, const struct event_naming *naming,
				trace_probe_vec *probes);
trace_event_vec events_share(struct question *question, const struct event_naming *naming,
			     trace_probe_vec *probes);

#endif
