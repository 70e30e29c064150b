/* The variables that a dump of the registers tells. */
#ifndef QUERY_OOPS_VARIABLES_H
#define QUERY_OOPS_VARIABLES_H

#include "query/decode/datum.h"
#include "query/oops/scan.h"
#include "query/sites/position.h"
#include "query/types/types.h"

/* A pointer that is in a register, or a constant away from one. */
struct held_pointer {
	struct datum datum;
	struct typed typed;
	uint32_t reg;
	uint64_t value;
};

struct frame_values {
	const char *function;
	bool inlined;
	struct datum values; /* a record */
	VEC(struct held_pointer) pointers;
};

typedef VEC(struct frame_values) frame_values_vec;

/* Gives the variables of the function at a position, and of each that it was inlined into. */
frame_values_vec variables_of_dump(struct question *question, const struct position *position,
				   const struct register_dump *registers);

#endif
