/* What the preprocessor makes of the commonly traced headers. */
#ifndef INDEXER_MACROS_DEFINITIONS_H
#define INDEXER_MACROS_DEFINITIONS_H

#include <glib.h>

#include "indexer/macros/compiler.h"

struct definition {
	const char *name;
	const char *rest;   /* of its line, with any parameters; NULL after an #undef */
	const char *header; /* as #include names it; NULL for the compiler's own */
	bool contested;	    /* it has another definition too */
};

struct definitions {
	VEC(struct definition *) all; /* in the order in which they first appear */
	GHashTable *by_name;
	struct buffer code;	  /* the headers' declarations, preprocessed */
	struct buffer directives; /* a #define for each macro that is left at the end */
};

/* After a failure too, they must be freed. */
bool definitions_read(const struct compiler *compiler, struct definitions *definitions,
		      struct error *error);
void definitions_free(struct definitions *definitions);

/* NULL unless it is defined at the end. */
const struct definition *definition_named(const struct definitions *definitions, const char *name);

/*
 * Replaces each text, which is one line, by its expansion. One that depends on the compiler, or on
 * the place where it is used, becomes empty, as does one that is in error.
 */
bool definitions_expand(const struct compiler *compiler, const struct definitions *definitions,
			string_vec *texts, struct error *error);

/* Whether its brackets match, so that it cannot spoil the source that follows it. */
bool text_is_balanced(const char *text);

#endif
