/* The kprobes of the tracefs engine: what each records, and for which sites. */
#ifndef QUERY_TRACE_PROBES_H
#define QUERY_TRACE_PROBES_H

#include "query/kprobe/filter.h"
#include "query/kprobe/slots.h"
#include "query/trace/sites.h"

struct recorded_site {
	struct traced_site *site;
	struct fetch_slots slots;
	struct event_filter filter;    /* none if the site has no filter, or no hit can pass it */
	struct event_filter undecided; /* if the filter lacks a value; none stands for all hits */
};

struct trace_probe {
	VEC(const struct recorded_site *) recorded; /* in the order of their views; at least one */
	VEC(struct traced_site *) sites;	    /* the same */
	struct fetch_slots slots;		    /* of them all */

	/* It records no slots, and counts the hits of the probe before it, which may drop some. */
	bool counts_only;
	bool of_undecided; /* what it counts are its site's undecided hits instead */

	/* From events_share() or events_one_each(): */
	struct kprobe_line line;
	uint32_t event; /* its number */

	/* From probe_lay_out(): */
	struct slot task;
	uint32_t size; /* of a record's fixed part */

	uint64_t hits;
};

typedef VEC(struct trace_probe) trace_probe_vec;

static inline const struct event_filter *probe_filter(const struct trace_probe *probe)
{
	return &probe->recorded.at[0]->filter;
}

/* Gives each site its `values`, and the probes in the order in which to add them. */
bool probes_plan(struct question *question, traced_site_vec *sites, trace_probe_vec *probes);

#define TASK_FIELD "__task"
#define END_FIELD "__end" /* see `end_mark` in struct slot */

/* Gives its sites their `slots`, from where each field of its line is in a record. */
void probe_lay_out(struct question *question, struct trace_probe *probe, const uint32_t *offsets);

#endif
