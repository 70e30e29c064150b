/* The path through a function that best fits what was seen of one call, and that returns an error.
 */
#ifndef QUERY_FLOW_PATHS_H
#define QUERY_FLOW_PATHS_H

#include "query/flow/errors.h"

/* What a path pays for each way in which it differs from what was seen. */
enum {
	COST_UNLIKELY = 1,
	COST_MARGIN = 2, /* two paths whose costs differ by less cannot be told apart */
	COST_UNSEEN_JUMP = 2,
	COST_MISMATCH = 4,
	COST_CONTRADICTED = 5, /* a value that was read is surer than a line's hit */
	COST_IMPOSSIBLE = 1 << 20,
};

/* A hit of one of the function's lines. */
struct sighting {
	uint32_t line;
	bool unsure;		   /* it may have been another line's */
	struct leaf_truths truths; /* of that line's condition; `of` may be NULL */
};

typedef VEC(struct sighting) sighting_vec;

enum { MOST_FAILED_CALLS = 8 };

/* A call that the function made, and within which the error was returned. */
struct failed_line {
	uint32_t line;
	bool surely; /* the call itself gave the error; else an inlined callee may have handled it
		      */
};

/* All zeros says that nothing was seen, so any path fits. */
struct evidence {
	sighting_vec sightings;		/* in order */
	u64_vec probed;			/* the sorted lines that give a hit whenever they run */
	VEC(struct failed_line) failed; /* at most MOST_FAILED_CALLS */
};

struct path {
	uint32_t cost;
	bool may_handle; /* a path that fits as well returns something else */

	/* The last branch at which another outcome would not have led to this error; or NULL. */
	const struct statement *branch;
	uint32_t edge;	     /* its outcome, as an index into its `next` */
	bool passed_by;	     /* the path went past the statements within the branch, */
	bool precedes;	     /* and only then came to the error's source */
	u64_vec rival_lines; /* of other branches that fit as well */
};

/* The best path on which the function returns the error that it got from this source. */
struct path path_from(const struct error_flow *flow, const struct error_source *source,
		      const struct evidence *evidence, struct arena *arena);

#endif
