/* From a term to the filter of a tracefs event, and the fields that it compares. */
#ifndef QUERY_KPROBE_FILTER_H
#define QUERY_KPROBE_FILTER_H

#include "query/kprobe/sources.h"

struct event_filter {
	const char *text;	  /* NULL for none */
	VEC(struct fetch) fields; /* which the text calls by event_filter_field() */
	bool reads_long_text;	  /* through a pointer, so of any length */
};

/*
 * Makes the filter that keeps the hits at which the term is not 0. The error is ERROR_UNAVAILABLE
 * if the kernel's filters have no such test, or cannot read one of its values at this site.
 */
bool event_filter_lower(struct question *question, const struct site *site,
			const struct term *truth, struct event_filter *filter);

const char *event_filter_field(struct arena *arena, uint32_t number);

#endif
