/* One hit, with its values as people read them. */
#ifndef QUERY_TRACE_HIT_H
#define QUERY_TRACE_HIT_H

#include "query/decode/datum.h"
#include "query/plan/sites.h"

struct caller {
	uint64_t address;
	struct position position; /* of the call; without a symbol if that is not known */
};

struct hit {
	const struct traced_site *site;
	const struct position *position; /* the site's, or for a watch that of the store */
	uint64_t time;
	uint32_t cpu, pid;
	struct bytes task;
	const struct digest *digest; /* see struct raw_hit */
	struct datum values;	     /* a record of the arguments */
	bool unsure;		     /* the hit may be another line's */
	bool wants_stack, has_stack;
	bool stack_is_cut;	    /* by a return probe's trampoline */
	VEC(struct caller) callers; /* of the site's function, outward */
	const struct hit *start;    /* of its span, with only a position and callers; or NULL */
};

/* Gives NULL if the hit has no value of that name. */
const struct datum *hit_value(const struct hit *hit, const char *name);

#endif
