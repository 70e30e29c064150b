/* From a condition to the filter of a tracefs event, and the fields that it compares. */
#ifndef QUERY_KPROBE_FILTER_H
#define QUERY_KPROBE_FILTER_H

#include "query/kprobe/fetch.h"
#include "query/values/condition.h"

struct event_filter {
	const char *text;	  /* NULL for none */
	VEC(struct fetch) fields; /* which the text calls by event_filter_field() */
	bool reads_long_text;	  /* through a pointer, so of any length */
	bool may_fault;		  /* and what faults may match anything */
};

/*
 * Fails where the kernel would quietly compare something else than a trace shows. The error is
 * ERROR_UNAVAILABLE if one of the values is no fetch argument at this site.
 */
bool event_filter_lower(struct question *question, const struct site *site,
			const struct condition *condition, struct event_filter *filter);

const char *event_filter_field(struct arena *arena, uint32_t number);

bool event_filters_equal(const struct event_filter *a, const struct event_filter *b);

#endif
