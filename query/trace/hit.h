/* One hit, as a line of text or of JSON. */
#ifndef QUERY_TRACE_HIT_H
#define QUERY_TRACE_HIT_H

#include <stdio.h>

#include "query/trace/decode.h"

struct caller {
	uint64_t address;
	struct spot spot; /* with the frames of the call; without a symbol if it is not known */
};

struct hit {
	const struct watch *watch;
	uint64_t time;
	uint32_t cpu, pid;
	struct bytes task;
	struct datum values;
	bool wants_stack, has_stack;
	bool stack_is_cut;	    /* by a return probe's trampoline */
	VEC(struct caller) callers; /* of the site's function, outward */
};

void hit_print(FILE *out, const struct hit *hit);
void hit_print_object(FILE *out, const struct hit *hit, struct arena *arena);

#endif
