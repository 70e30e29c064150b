/* An argument of a trace at one site. */
#ifndef QUERY_SHOW_TRACED_ARGUMENT_H
#define QUERY_SHOW_TRACED_ARGUMENT_H

#include "query/show/display.h"

struct traced_argument {
	const char *name;
	const struct argument *argument;
	const struct formatted *formatted; /* NULL if the site has no value for it, and else: */
	const struct display *display;
};

typedef VEC(struct traced_argument) traced_argument_vec;

/* NULL if no argument has that name. */
const struct traced_argument *traced_argument_named(const traced_argument_vec *arguments,
						    const char *name);

/* Gives a value to `traced`, which has its name and its argument already. */
bool traced_argument_finish(struct question *question, const struct site *site,
			    const struct value *value, struct traced_argument *traced);

#endif
