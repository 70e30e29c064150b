/* Globs joined by !, & and |, with parentheses; & binds tighter than |. */
#ifndef QUERY_SYNTAX_FILTER_H
#define QUERY_SYNTAX_FILTER_H

#include "schema/base/arena.h"

struct filter;

/* NULL on a syntax error. */
const struct filter *filter_parse(const char *text, struct arena *arena, struct error *error);

bool filter_matches(const struct filter *filter, const char *name);

/*
 * A glob with ':' or '/' is matched against GROUP:EVENT, and any other against
 * the events of `default_group`. A filter that names no group selects from no
 * other, even when it is negated. With NULL, every group is the default.
 */
bool filter_matches_event(const struct filter *filter, const char *group, const char *event,
			  const char *default_group);

/* Text that every match starts with; often "". */
const char *filter_prefix(const struct filter *filter, struct arena *arena);

/* The same for one glob. */
const char *glob_prefix(const char *glob, struct arena *arena);

#endif
