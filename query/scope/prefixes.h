/*
 * Which macros a prefix means. Headers use one prefix for different things, as PF_ is both a
 * task's flags and the protocol families, so the macros of two headers are never mixed.
 */
#ifndef QUERY_SCOPE_PREFIXES_H
#define QUERY_SCOPE_PREFIXES_H

#include "query/scope/macros.h"

struct prefix_wanted {
	const char *prefix;
	const char *example; /* a macro of the header that is meant, or NULL */
	bool of_flags;
};

/*
 * Gives that header's constants which start with the prefix, or with __ and the prefix. Fails if
 * there is none, or if several headers could be meant.
 */
bool prefix_constants(struct question *question, struct prefix_wanted wanted,
		      macro_constant_vec *chosen);

/* NULL if none has that name, or if the name is NULL. */
const struct macro_constant *constant_named(const macro_constant_vec *constants, const char *name);

/* Whether a constant is a mask, a position or a count, going by how the kernel names those. */
bool names_no_value(const char *name);

#endif
