/* What has to be known of all an object's code before its first unit is written. */
#ifndef QUERY_EXPORT_PLAN_H
#define QUERY_EXPORT_PLAN_H

#include "query/export/output.h"

/* A function as one unit has it. */
struct unit_function {
	uint32_t function, unit;

	/*
	 * Its variables are declared once, in a DIE that its code refers to. So it is unless its
	 * only code is one body with its own name and blocks.
	 */
	bool is_abstract;

	/* For that DIE. Those of its blocks 1 to `blocks` follow, and then those of its variables.
	 */
	uint32_t label, blocks;
};

/* A range of a body. Aliases have bodies over the same code, which must get its lines once. */
struct code_range {
	uint64_t start, end;
	uint32_t body, unit;
	bool is_open; /* it has no function, so its end is only that of its symbol */

	/* What its lines cover: no address that an earlier range has, and the padding after it. */
	struct range own;
};

struct unit_plan {
	uint32_t first_global; /* the label of the first, which the others' follow */
	VEC(uint32_t) bodies;
	VEC(struct unit_function *) functions;
	VEC(struct range) ranges; /* rising, and each within a section */
	u64_vec value_types;	  /* that its locations name, rising */
};

struct plan {
	VEC(struct unit_plan) units;
	VEC(struct code_range) ranges; /* by start and body */
	GHashTable *functions;
};

void plan_make(struct plan *plan, struct output *output, struct arena *scratch);
void plan_free(struct plan *plan);

/* NULL if the scope's code has no function. */
const struct unit_function *plan_function(const struct plan *plan, const struct scope *scope);

/* The addresses that the rows in one of a body's ranges are to cover. They may be none. */
struct range plan_own_range(const struct plan *plan, uint32_t body, struct range range);

#endif
