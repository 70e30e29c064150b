/* What can be fetched where. Every answer comes from trying what adding or tracing would do. */
#ifndef QUERY_RESOLVE_AVAILABILITY_H
#define QUERY_RESOLVE_AVAILABILITY_H

#include "query/resolve/fetch.h"

/* fetch_argument(), or what stands for it if the values are to be traced. */
bool argument_try(struct query *query, const struct site *site, const struct argument *argument,
		  struct fetch *fetch);

/* For an argument that the site cannot fetch: "; --trace can show it", or "". */
const char *argument_if_traced(struct query *query, const struct site *site,
			       const struct argument *argument);

struct offer {
	const char *name, *c_type;
	const char *why_not; /* NULL if it can be fetched */
	struct fetch fetch;
};

typedef VEC(struct offer) offer_vec;

/* The variables of a set that are in scope at a site, in the order of their declaration. */
offer_vec site_offers(struct query *query, const struct site *site, enum variable_set set);

typedef VEC(struct range) range_vec;

/* The addresses of the site's function or inline instance at which a local can be fetched. */
range_vec variable_ranges(struct query *query, const struct site *site, const char *name,
			  const char **c_type);

/* "; it can be fetched at f:3, f:5", or "" if the site's function has no such line. */
const char *argument_elsewhere(struct query *query, const struct site *site,
			       const struct argument *argument);

#endif
