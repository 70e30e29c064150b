/* The running kernel's addresses, each looked up once. */
#ifndef QUERY_DECODE_ADDRESSES_H
#define QUERY_DECODE_ADDRESSES_H

#include "query/target/load_map.h"

/* The init text of a module that was loaded during the trace. */
struct arrival {
	const struct module *module;
	const struct section *section;
	uint64_t start;	       /* in the running kernel; 0 if that is not known */
	uint64_t since, until; /* it ran between these times */
};

/* This knows nothing until it is loaded, and must not be moved. */
struct addresses {
	const struct kernel *kernel;
	struct question *trace; /* its memory outlasts the loads */
	VEC(struct arrival) arrivals;
	uint64_t refreshed; /* the time */
	uint64_t unloaded;  /* a time by which a module had gone, or 0 */

	struct question scratch; /* for one look-up */
	struct question current; /* its memory holds all below */
	bool loaded;
	struct load_map load_map;
	void *known; /* a tree for tsearch() */
	uint32_t kept;
	string_vec modules; /* each one's name and address */
};

void addresses_init(struct addresses *addresses, const struct kernel *kernel,
		    struct question *trace);
void addresses_free(struct addresses *addresses);

/* Leaves the reason in the trace's error if it fails. */
bool addresses_load(struct addresses *addresses);

/* Loads again if a module has come or gone. */
void addresses_refresh(struct addresses *addresses);

/*
 * These answer for the time of a hit, so not about modules if one has gone since.
 * A position is NULL if nothing is known, and lasts until the next refresh.
 */
const struct position *addresses_position(struct addresses *addresses, uint64_t live,
					  uint64_t time);
bool addresses_address(struct addresses *addresses, const struct module *module, uint64_t address,
		       uint64_t time, uint64_t *live);

#endif
