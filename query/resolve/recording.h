/* Turns the bits of an operand into slots to record, and arithmetic to do on them later. */
#ifndef QUERY_RESOLVE_RECORDING_H
#define QUERY_RESOLVE_RECORDING_H

#include "query/resolve/reading.h"

struct planner {
	struct query *query;
	const struct site *site;
	struct capture *capture;
	bool user;	/* @user */
	unsigned nodes; /* of values, so far */
};

/* Adds the operand's first `bits` bits, 1 to 64, to a reading's parts and guards. */
bool record_number(struct planner *planner, const struct operand *operand, uint64_t bits,
		   struct reading *reading);

/* `size` bytes of a slot, from byte `at` on. */
const struct value *value_recorded(struct arena *arena, uint32_t slot, uint32_t at, uint32_t size);

#endif
