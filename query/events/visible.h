/* What can be read where. Every answer comes from resolving as adding or tracing would. */
#ifndef QUERY_EVENTS_VISIBLE_H
#define QUERY_EVENTS_VISIBLE_H

#include "query/events/resolved.h"

/* A variable that is in scope at a site. */
struct visible_variable {
	const char *name, *c_type;
	const char *why_not; /* NULL if it can be read */
	const struct resolved *resolved;
};

typedef VEC(struct visible_variable) visible_vec;

/* The variables of a set, in the order of their declaration. */
visible_vec visible_variables(struct question *question, const struct site *site,
			      enum variable_set set);

/* NULL if there is none. */
const struct visible_variable *visible_named(const visible_vec *in_scope, const char *name);

typedef VEC(struct range) range_vec;

/* The addresses of the site's function or inline instance at which a local can be read. */
range_vec variable_ranges(struct question *question, const struct site *site, const char *name,
			  const char **c_type);

/* "; it can be fetched at f:3, f:5", or "" if the site's function has no such line. */
const char *argument_elsewhere(struct question *question, const struct site *site,
			       const struct argument *argument);

/* Each $call.NAME at a call, or $retval after one. */
visible_vec visible_of_call(struct question *question, const struct site *site);

#endif
