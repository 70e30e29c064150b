/* Globs joined by !, & and |, with parentheses; & binds tighter than |. */
#ifndef QUERY_SYNTAX_NAME_FILTER_H
#define QUERY_SYNTAX_NAME_FILTER_H

#include "schema/base/arena.h"

struct name_filter;

/* NULL on a syntax error. */
const struct name_filter *name_filter_parse(const char *text, struct arena *arena,
					    struct error *error);

/* Gives the filter that passes what both do. NULL if `second` is NULL. */
const struct name_filter *name_filter_and(const struct name_filter *first,
					  const struct name_filter *second, struct arena *arena);

bool name_filter_matches(const struct name_filter *filter, const char *name);

/*
 * A glob with ':' or '/' is matched against GROUP:EVENT, and any other against
 * the events of `default_group`. A filter that names no group selects from no
 * other, even when it is negated. With NULL, every group is the default.
 */
bool name_filter_matches_event(const struct name_filter *filter, const char *group,
			       const char *event, const char *default_group);

/* Whether any glob of an array matches the text. */
#define ANY_GLOB_MATCHES(globs, text) any_glob_matches(globs, COUNT_OF(globs), text)
bool any_glob_matches(const char *const *globs, size_t count, const char *text);

/* Text that every match starts with; often "". */
const char *name_filter_prefix(const struct name_filter *filter, struct arena *arena);

/* The same for one glob. */
const char *glob_prefix(const char *glob, struct arena *arena);

#endif
