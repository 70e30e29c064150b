/* The kprobes of the tracefs engine, each with its own event: what it records, for which site. */
#ifndef QUERY_ENGINE_TRACEFS_PROBES_H
#define QUERY_ENGINE_TRACEFS_PROBES_H

#include "query/kprobe/filter.h"
#include "query/kprobe/slots.h"
#include "query/plan/sites.h"

enum probe_purpose {
	RECORDS_HITS,
	COUNTS_HITS, /* of the probe before it, whose records a string may make too large to keep */
	COUNTS_UNDECIDED,
};

struct trace_probe {
	struct traced_site *site;
	enum probe_purpose purpose;
	struct fetch_slots slots;
	struct event_filter filter;

	struct kprobe_line line; /* from probe_make_line() */

	/* From probe_lay_out(): */
	struct slot task;
	uint32_t size; /* of a record's fixed part */
	uint32_t ip_offset;

	uint64_t hits;
};

typedef VEC(struct trace_probe) trace_probe_vec;

/* Gives each site its `values`, and the probes in the order in which to add them. */
bool probes_plan(struct question *question, traced_site_vec *sites, trace_probe_vec *probes);

#endif
