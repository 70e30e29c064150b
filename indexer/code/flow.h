/* A body's instructions, and for each one those that can run just before it. */
#ifndef INDEXER_CODE_FLOW_H
#define INDEXER_CODE_FLOW_H

#include "indexer/image.h"

struct step {
	uint64_t address;
	uint32_t first_row, rows; /* the body's rows at this address */
	uint32_t jump;		  /* 1 + the first of the jumps that lead here, or 0 */
	uint32_t next;		  /* 1 + the only step that can come after it, or 0 */
	bool follows;		  /* the step before falls through to this one */
	bool open;		  /* it can be reached from somewhere that we cannot see */
};

struct jump {
	uint32_t from;
	uint32_t next; /* 1 + the next jump with the same target, or 0 */
};

struct flow_graph {
	VEC(struct step) steps; /* by address */
	VEC(struct jump) jumps;
};

/*
 * Where the code is missing or cannot be decoded, each address with a row is a
 * step and falls through to the next.
 */
void flow_graph_build(struct flow_graph *graph, const struct image *image, const struct body *body,
		      struct arena *arena);

#endif
