/* Where a call that failed left its normal path. */
#ifndef QUERY_EXPLAIN_DECISION_H
#define QUERY_EXPLAIN_DECISION_H

#include "query/explain/steps.h"

struct decision {
	const struct stepped_call *call; /* the one that was given, or an inlined one within it */
	const struct step *step;	 /* NULL if none of its lines was seen */
	bool seen; /* a variable of that call took the error, or the text of a line named it */
};

bool datum_is_error(const struct datum *value, int error);

/* Whether the call returned this errno. */
bool call_failed_with(const struct stepped_call *call, int error);

struct decision decision_of(const struct stepped_call *call, int error);

#endif
