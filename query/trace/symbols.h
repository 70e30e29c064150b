/* The running kernel's addresses, each looked up once. */
#ifndef QUERY_TRACE_SYMBOLS_H
#define QUERY_TRACE_SYMBOLS_H

#include "query/kernel/layout.h"

/* The init text of a module that was loaded during the trace. */
struct arrival {
	const struct module *module;
	const struct section *section;
	uint64_t start;	       /* in the running kernel; 0 if that is not known */
	uint64_t since, until; /* it ran between these times */
};

/* Set the first two, and leave the rest zero. Until it is loaded, it knows nothing. */
struct symbols {
	struct query *query;
	const struct kernel *kernel;

	VEC(struct arrival) arrivals;
	uint64_t refreshed; /* the time */
	bool loaded;
	struct arena arena; /* of all below */
	struct layout layout;
	void *known; /* a tree for tsearch() */
	uint32_t kept;
	string_vec modules; /* each one's name and address */
	uint64_t unloaded;  /* a time by which a module had gone, or 0 */
};

/* Leaves the reason in the query's error if it fails. */
bool symbols_load(struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* Loads again if a module has come or gone. `now` gives the time. */
void symbols_refresh(struct symbols *symbols, uint64_t (*now)(void));

/*
 * These answer for the time of a hit, so not about modules if one has gone since.
 * A spot is NULL if nothing is known, and lasts until the next refresh.
 */
const struct spot *symbols_spot(struct symbols *symbols, uint64_t live, uint64_t time);
bool symbols_address(struct symbols *symbols, const struct module *module, uint64_t address,
		     uint64_t time, uint64_t *live);

#endif
