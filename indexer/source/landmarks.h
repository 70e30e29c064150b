/* What a build has on each line of a source file. */
#ifndef INDEXER_SOURCE_LANDMARKS_H
#define INDEXER_SOURCE_LANDMARKS_H

#include "schema/version.h"

enum landmark {
	LANDMARK_STATEMENT = 1, /* a row of the line table that is a statement */
	LANDMARK_CODE = 2,	/* any other row, or the call of an inlined copy */
	LANDMARK_FUNCTION = 4,	/* the name of a function that has code */
};

/* All zeros is a file of which nothing was built. */
struct landmarks {
	VEC(uint8_t)
	lines; /* [0] has the landmarks of line 1; it ends with the last that has any */
	VEC(struct function) functions; /* with the names and lines of their variables */
};

/* Line 0, and any line after MAX_SOURCE_LINES, is ignored. */
void landmarks_add(struct landmarks *landmarks, uint32_t line, enum landmark landmark,
		   struct arena *arena);

/* Copies what it needs of the function. */
void landmarks_add_function(struct landmarks *landmarks, const struct function *function,
			    struct arena *arena);

/* Runs every test of schema/version.h, and gives the first contradiction or NULL. */
const char *landmarks_test(const struct landmarks *landmarks, const struct version *version);

#endif
