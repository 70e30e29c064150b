/* The origins that one scope may have got its error from: making them, and choosing among them. */
#ifndef QUERY_EXPLAIN_CANDIDATES_H
#define QUERY_EXPLAIN_CANDIDATES_H

#include "query/explain/subject.h"

typedef VEC(struct origin) origin_vec;

#define NO_ORIGIN ((struct origin){ .cost = COST_IMPOSSIBLE })

/* Origins are passed by value and may be remembered, so their arrays are copied before they grow.
 */
#define ADD_TO(arena, vec, ...)                    \
	do {                                       \
		vec_detach(arena, vec);            \
		vec_push(arena, vec, __VA_ARGS__); \
	} while (0)

void origin_add_caveat(const struct judge *judge, struct origin *origin, struct caveat caveat);

/* Makes the function of a scope the next link outward. */
struct origin origin_through(const struct subject *subject, uint32_t scope, struct origin origin);

/* An origin in the scope itself. It has no link yet. */
struct origin origin_within(const struct subject *subject, uint32_t scope, enum origin_kind kind,
			    uint32_t cost);

/* Gives an origin the caveats and wishes that follow from another which fits as well. */
void origin_add_rival(const struct subject *subject, uint32_t scope, struct origin *best,
		      const struct origin *rival);

/* Gives the best of the origins that one scope can have got the error from. */
struct origin origin_best(const struct subject *subject, uint32_t scope, const origin_vec *origins);

#endif
