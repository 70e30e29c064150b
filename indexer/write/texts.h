/* Embeds the source files that have code. */
#ifndef INDEXER_WRITE_TEXTS_H
#define INDEXER_WRITE_TEXTS_H

#include "indexer/write/catalog.h"

struct embedding {
	uint32_t files;
	string_vec absent; /* in the catalog's arena */
};

/* Call after the last batch. Each file is taken from the first tree that has it. */
struct embedding texts_embed(struct catalog *catalog, const string_vec *trees);

#endif
