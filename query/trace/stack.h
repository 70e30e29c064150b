/* From the addresses on a stack to the callers of a site. */
#ifndef QUERY_TRACE_STACK_H
#define QUERY_TRACE_STACK_H

#include "query/decode/addresses.h"
#include "query/engine/engine.h"
#include "query/trace/hit.h"

/* Fills in the hit's callers, in `arena`. The hit has its site and time. */
void hit_take_callers(struct hit *hit, const struct raw_hit *raw, struct addresses *addresses,
		      struct arena *arena);

#endif
