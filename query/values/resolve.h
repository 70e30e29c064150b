/* From an expression to its typed value at one site. */
#ifndef QUERY_VALUES_RESOLVE_H
#define QUERY_VALUES_RESOLVE_H

#include "query/values/value.h"

/* Set the first three. */
struct resolver {
	struct question *question;
	const struct site *site; /* its module is NULL if there is no index */
	const char *text;	 /* the argument, for messages */
	const char *unknown;	 /* after a failure: the name that means nothing there, or NULL */
};

/* The error is ERROR_UNAVAILABLE if the expression makes sense, but not at this site. */
bool resolve_expression(struct resolver *resolver, const struct expression *expression,
			struct value *value);

/* The value of a variable that has been found at the site. In a return probe, it is the entry's. */
struct value resolve_variable(struct question *question, const struct site *site,
			      const struct found_variable *found);

#endif
