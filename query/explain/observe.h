/* A run that looks for a failure, with a survey, with probes on returns, or with both. */
#ifndef QUERY_EXPLAIN_OBSERVE_H
#define QUERY_EXPLAIN_OBSERVE_H

#include "query/explain/relevant.h"
#include "query/explain/search.h"

struct observation {
	struct surveyed *surveyed;    /* whose survey is planned; or NULL */
	bool with_workers;	      /* see survey_start() */
	struct probed_returns probed; /* it may have no events */
	position_vec to_catch; /* notrace functions whose returns are to have debug registers */

	/* These are the results. */
	struct failure *found;	  /* NULL, or else one of the search's */
	struct relevant relevant; /* of that, with a survey */
	bool has_workers;
	bool has_gaps; /* returns were lost or missed */
};

/*
 * The first run chooses a failure, and gives it to the search's answer. A later one finds a failure
 * like that.
 */
bool observe(struct search *search, struct observation *observation);

#endif
