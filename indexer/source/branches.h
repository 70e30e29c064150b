/* The preprocessor's conditionals in a file, and which of their branches were not compiled. */
#ifndef INDEXER_SOURCE_BRANCHES_H
#define INDEXER_SOURCE_BRANCHES_H

#include "indexer/source/landmarks.h"

enum directive {
	DIRECTIVE_NONE, /* also the further lines of any directive */
	DIRECTIVE_IF,	/* #if, #ifdef or #ifndef */
	DIRECTIVE_ELSE, /* #else, #elif and their like */
	DIRECTIVE_ENDIF,
	DIRECTIVE_INCLUDE,
	DIRECTIVE_OTHER,
};

enum directive directive_of(const struct c_line *line);

/*
 * The positions of its directives among the lines, from 0. The last is its #endif, or the number
 * of lines if it has none. Each branch lies between two of them.
 */
typedef VEC(uint32_t) conditional;

typedef VEC(conditional) conditional_vec;

/* Each comes after those within it. An #else or #endif without an #if belongs to none. */
conditional_vec conditionals_find(const struct version *version);

/*
 * For each line, whether it is in a branch without landmarks that starts with `#if 0`, or whose
 * sibling has some. Any other branch may have been compiled, and then optimised away.
 */
bool *branches_not_compiled(const struct version *version, const conditional_vec *conditionals,
			    const struct landmarks *landmarks);

#endif
