/* Where an error began, as far as the returns, the steps and the source show that. */
#ifndef QUERY_EXPLAIN_ORIGIN_H
#define QUERY_EXPLAIN_ORIGIN_H

#include "query/explain/stepping.h"
#include "query/explain/trail.h"

enum origin_kind {
	ORIGIN_NONE,
	ORIGIN_MADE,   /* its statement has the error's name, or a macro that makes it */
	ORIGIN_CALLED, /* it is from a call whose own result could not be seen */
	ORIGIN_READ,   /* from memory */
	ORIGIN_PASSED, /* the function gave it to `callee`, which returned it */
	ORIGIN_UNTOLD, /* the function returned it, and its source does not say more */
};

/* Why the error may have begun elsewhere. */
enum caveat_kind {
	CAVEAT_UNSHOWN_LINK, /* `function` got it from a callee, and may then have made its own */
	CAVEAT_RIVAL,	     /* that from `function` fits what was seen as well */
	CAVEAT_STORED,	 /* `function` read it from `detail`, and was not seen to get this one */
	CAVEAT_POOR_FIT, /* the hits in `function` fit no path through its source well */
	CAVEAT_REQUEST,	 /* the error was reported apart from the returns that had it */
	CAVEAT_MACRO,	 /* `detail` is a function that has left no code */
};

struct caveat {
	enum caveat_kind kind;
	const char *function, *detail;
};

/* One function, which may be inlined, that the error went through. */
struct link {
	struct frame frame; /* with the line of the next link's call, or else of the origin; or 0 */
	const char *module;
	int error;	     /* that it was seen to return, or 0 */
	const char *went_on; /* the last function that it called after the error; or NULL */
};

typedef VEC(struct link) link_vec;

/* A function or inlined copy whose steps would say more. */
struct step_wish {
	struct examined_body *body;
	uint32_t scope;
};

struct origin {
	enum origin_kind kind;
	link_vec chain; /* from the origin outward */
	VEC(struct caveat) caveats;
	VEC(struct step_wish) wishes;

	const struct failed_call *call; /* whose machine code has the origin */
	struct examined_body *body;	/* that code; NULL if no index has it */
	uint32_t scope;
	bool has_source;
	const struct stepped_call *steps; /* of that scope, or NULL */

	/* Unless it is untold: */
	const statement_vec *statements;
	const struct error_source *source;
	struct path path;
	const char *callee; /* with ORIGIN_CALLED; "" for a pointer */

	/* For the search alone: */
	uint32_t cost;
	uint32_t line; /* at which the function that is being looked at got it */
	bool relays;   /* that function may also have been given it as an argument */
	bool surely;   /* it cannot have handled it */
};

/* What there is to go by. The result is in the question's arena, and points into these. */
struct origin_search {
	struct bodies *bodies;
	const struct probed_returns *probed;
	const struct stepping *stepping;
	const position_vec
		*call_sites;	/* of all calls that a survey saw; none without a whole one */
	bool returns_have_gaps; /* so that a callee may have failed unseen */
};

struct origin origin_find(const struct origin_search *search, const struct failed_call *call);

static inline bool origin_is_certain(const struct origin *origin)
{
	return origin->kind == ORIGIN_MADE && !origin->caveats.count;
}

#endif
