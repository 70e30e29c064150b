/* Having the compiler evaluate many expressions, of which some may be nonsense. */
#ifndef INDEXER_MACROS_TRIALS_H
#define INDEXER_MACROS_TRIALS_H

#include "indexer/macros/definitions.h"

struct trial {
	const char *text;  /* preprocessed and balanced */
	const char *takes; /* NULL for a constant; else see below */

	/*
	 * Whether the text is an integer constant. With `takes`, whether the optimiser finds it
	 * true for every ACCESSOR_PARAMETER, which points to the struct with that tag.
	 */
	bool passed;
	uint64_t value; /* extended by its sign */
	uint32_t size;
	bool is_signed;
};

typedef VEC(struct trial) trial_vec;

/* Fails only if the compiler or the headers themselves do. */
bool trials_run(const struct compiler *compiler, const struct definitions *definitions,
		trial_vec *trials, struct error *error);

#endif
