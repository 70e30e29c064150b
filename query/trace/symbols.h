/* The running kernel's addresses, each looked up once. */
#ifndef QUERY_TRACE_SYMBOLS_H
#define QUERY_TRACE_SYMBOLS_H

#include "query/kernel/layout.h"

/* Set the first two, and leave the rest zero. Until it is loaded, it knows nothing. */
struct symbols {
	struct query *query;
	const struct kernel *kernel;

	bool loaded;
	struct arena arena; /* of all below */
	struct layout layout;
	void *known; /* a tree for tsearch() */
	uint32_t kept;
};

/* Also after a module has come or gone. Leaves the reason in the query's error if it fails. */
bool symbols_load(struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* NULL if nothing is known there. It lasts until the next symbols_load(). */
const struct spot *symbols_spot(struct symbols *symbols, uint64_t live);

bool symbols_address(struct symbols *symbols, const struct module *module, uint64_t address,
		     uint64_t *live);

#endif
