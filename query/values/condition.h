/* A filter at one site: its comparisons, with what their names and words mean there. */
#ifndef QUERY_VALUES_CONDITION_H
#define QUERY_VALUES_CONDITION_H

#include "query/values/display.h"

/* An argument of the site, which a filter may name. */
struct shown {
	const char *name;
	const struct argument *argument;
	const struct formatted *formatted; /* NULL if the site has no value for it, and else: */
	const struct display *display;
};

typedef VEC(struct shown) shown_vec;

/* NAME OPERATOR WORD. */
struct comparison {
	const char *name;
	const char *suffix;	     /* the kernel's, as in ip.function; or NULL */
	const struct shown *subject; /* NULL for what the kernel knows of every hit, such as pid */
	enum binary_operator op;
	const char *word;

	/* What the word means. It is left to the kernel if neither is set. */
	const char *text; /* without its quotes and escapes; a glob keeps its own */
	bool is_number, negative;
	uint64_t magnitude;
};

struct condition {
	const struct expression *expression; /* a group, a negation, && or ||; else: */
	const struct comparison *comparison;
	const struct condition *left, *right;
};

/* What the names of a filter can mean. */
struct filter_scope {
	const shown_vec *arguments;
	const string_vec *taken; /* the names of all sites' arguments, which mean nothing else */
};

/* NULL on failure. The error is ERROR_UNAVAILABLE if the site lacks one of the values. */
const struct condition *condition_resolve(struct question *question,
					  const struct filter_scope *scope,
					  const struct expression *filter);

/* Whether any comparison of a filter is of this name. */
bool filter_compares(const struct expression *filter, const char *name);

#endif
