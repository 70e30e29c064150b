/* A body's instructions, and for each one those that can run just before it. */
#ifndef INDEXER_CODE_FLOW_H
#define INDEXER_CODE_FLOW_H

#include "indexer/image.h"

struct step {
	uint64_t address;
	uint32_t first_row, rows; /* the body's rows at this address */
	uint32_t jump;		  /* 1 + the first of the jumps that lead here, or 0 */
	uint32_t next;		  /* 1 + the only step that can come after it, or 0 */
	uint32_t branch;	  /* 1 + the step that it may jump to, or 0 */
	bool follows;		  /* the step before falls through to this one */
	bool may_end;		  /* it is a trap, or calls a function that reports a fatal fault */
	bool calls;		  /* directly, and returns to the usual place */
	bool calls_oddly;	  /* directly, with an instruction of another length */
	bool may_leave;		  /* it has a condition, and jumps to another function */
	bool open;		  /* it can be reached from somewhere that we cannot see */
};

struct jump {
	uint32_t from;
	uint32_t next; /* 1 + the next jump with the same target, or 0 */
};

struct flow_graph {
	VEC(struct step) steps; /* by address */
	VEC(struct jump) jumps;
	bool decoded;
	bool has_switch; /* which jumps through a table, to steps that are not known */
};

/*
 * Where the code is missing or cannot be decoded, each address with a row is a
 * step and falls through to the next.
 */
void flow_graph_build(struct flow_graph *graph, const struct image *image, const struct body *body,
		      struct arena *arena);

static inline bool step_is_test(const struct step *step)
{
	return step->branch && !step->next;
}

/* The last step of the straight run from a step, which ends at a jump or before a jump's target. */
uint32_t flow_run_end(const struct flow_graph *graph, uint32_t step);

#endif
