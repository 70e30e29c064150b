/* Embeds the source files that have code, whole or only their statements. */
#ifndef INDEXER_WRITE_TEXTS_H
#define INDEXER_WRITE_TEXTS_H

#include "indexer/write/catalog.h"

/* What became of the files. The texts are in the catalog's arena. */
struct embedding {
	uint32_t files;		   /* that were embedded */
	string_vec absent;	   /* from every tree */
	string_vec different;	   /* from what was built, in every tree that has them */
	const char *contradiction; /* why the first of those is, as a clause */
};

/*
 * Call after the last batch, on a catalog that has kept landmarks. Each file is taken from the
 * first tree that has the version which was built. `stream` is that of texts or of statements.
 */
struct embedding texts_embed(struct catalog *catalog, const string_vec *trees, enum stream stream,
			     uint32_t threads);

/* The paths of the files that texts_embed() will look for. */
string_vec texts_wanted(const struct catalog *catalog, enum stream stream, struct arena *arena);

#endif
