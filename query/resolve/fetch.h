/* Lowers an argument at one site to the kernel's syntax, exactly or not at all. */
#ifndef QUERY_RESOLVE_FETCH_H
#define QUERY_RESOLVE_FETCH_H

#include "query/resolve/variables.h"

struct fetch {
	const char *text;   /* +8(%di) */
	const char *type;   /* s32, string, x8[4]; NULL leaves it to the kernel */
	const char *c_type; /* "" for a raw fetch */
	uint32_t size;	    /* in the event's record */
	bool bulky;	    /* a struct or array, as a row of numbers */
};

/* The error is ERROR_UNAVAILABLE if the argument makes sense but this site cannot give it. */
bool fetch_argument(struct query *query, const struct site *site, const struct argument *argument,
		    struct fetch *fetch);

/* A fetch of that type for a site that has no value to give. */
const char *fetch_filler(const char *type);

#endif
