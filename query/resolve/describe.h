/* From an address back to the source. */
#ifndef QUERY_RESOLVE_DESCRIBE_H
#define QUERY_RESOLVE_DESCRIBE_H

#include "query/resolve/site.h"

struct frame {
	const char *function; /* "" if only the line is known */
	const char *path;
	uint32_t line;
	bool inlined;
};

typedef VEC(struct frame) frame_vec;

/* An address, in the terms of both the linker and the source. */
struct spot {
	const char *symbol; /* or else its section; NULL if it is in none */
	uint64_t offset;
	const char *module; /* "vmlinux" too */
	frame_vec frames;   /* its own function and line, then each that it was inlined into */
};

struct spot spot_of_site(struct query *query, const struct site *site);

/* As of the instruction that has the address, even at a function's entry. */
struct spot spot_of_address(struct query *query, const struct module *module, uint64_t address);

/* As much as [MODULE:]SYMBOL[+OFFSET] says by itself. */
struct spot spot_of_place(struct arena *arena, const char *place);

/* The address that SYMBOL+OFFSET means, where the symbol may be a section's name. */
bool address_of_symbol(struct query *query, const struct module *module, const char *symbol,
		       uint64_t *address);

/*
 * FUNC[:LINE|+OFFSET|%return]@FILE for an existing probe. An address may stand
 * for several lines, and the event's name tells which was asked for.
 */
const char *probe_description(struct query *query, const struct module *module, uint64_t address,
			      bool on_return, const char *event);

#endif
