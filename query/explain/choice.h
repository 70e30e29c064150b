/* Which of a run's failures to explain: the one that the program gave up on. */
#ifndef QUERY_EXPLAIN_CHOICE_H
#define QUERY_EXPLAIN_CHOICE_H

#include "query/explain/failures.h"

/* A later one says more. */
enum choice_reason {
	CHOSEN_AS_LAST,	    /* all of them are routine */
	CHOSEN_AS_UNUSUAL,  /* it is the last that is not */
	CHOSEN_AS_REPORTED, /* the program then printed the text of its error */
};

/* Gives NULL if none is asked about. */
struct failure *failure_choose(const struct failures *failures, int error,
			       enum choice_reason *reason);

/* How well a later run's failure stands for the chosen one. It is 0 if it does not. */
unsigned failure_likeness(const struct failure *failure, const struct failure *chosen);

#endif
