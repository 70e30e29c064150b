/* Lowers an argument at one site to the kernel's syntax, exactly or not at all. */
#ifndef QUERY_RESOLVE_FETCH_H
#define QUERY_RESOLVE_FETCH_H

#include "query/resolve/operand.h"

struct fetch {
	const char *text;   /* +8(%di) */
	const char *type;   /* s32, string, x8[4]; NULL leaves it to the kernel */
	const char *c_type; /* "" for a raw fetch */
	uint32_t size;	    /* in the event's record */
	bool partial;	    /* for --trace: some of its members or elements have no value */
	bool bulky;	    /* a struct or array, as a row of numbers */
};

/* The error is ERROR_UNAVAILABLE if the argument makes sense but this site cannot give it. */
bool fetch_argument(struct query *query, const struct site *site, const struct argument *argument,
		    struct fetch *fetch);

/* These read a register, and memory, for an operand. NULL if no fetch can. */
const char *fetch_of_register(struct query *query, const struct site *site,
			      const struct operand *operand, uint64_t number);
const char *fetch_of_memory(struct query *query, const struct site *site,
			    const struct operand *operand, const struct value *address, bool user);

/* Whether it is within the kernel's limits on one argument. The type may be NULL. */
bool fetch_fits(const char *text, const char *type);

/* Whether the kernel has numbers of this size. */
static inline bool is_width(uint64_t bytes)
{
	return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

/* A fetch of that type for a site that has no value to give. */
const char *fetch_filler(const char *type);

#endif
