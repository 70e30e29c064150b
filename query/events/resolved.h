/*
 * One argument at one site, resolved once. Listing, adding, tracing, filtering and JSON all
 * read this, so they cannot disagree.
 */
#ifndef QUERY_EVENTS_RESOLVED_H
#define QUERY_EVENTS_RESOLVED_H

#include "query/kprobe/fetch.h"
#include "query/show/display.h"

struct resolved {
	const struct argument *argument;
	const struct formatted *formatted; /* NULL if no back end could read it */

	/* For the question's back end: */
	struct fetch fetch;	       /* of an added event */
	const struct display *display; /* of a trace */
	bool bulky;		       /* it is a struct or array */
	bool partial;		       /* some of its members or elements have no value */

	const char *why_not; /* NULL if that back end can read it; else with: */
	enum error_code code;
	const char *unknown; /* the name that means nothing at the site, or NULL */

	struct diagnostics diagnostics; /* for question_adopt(), if it is used */
};

const struct resolved *argument_resolve(struct question *question, const struct site *site,
					enum event_role role, const struct argument *argument);

/* The same for a variable that has been found at the site. */
const struct resolved *variable_resolve(struct question *question, const struct site *site,
					const struct found_variable *found);

/* Says what could read a value that the back end cannot, as in "; --trace can show it"; or "". */
const char *resolved_if_traced(struct question *question, const struct site *site,
			       const struct resolved *resolved);

#endif
