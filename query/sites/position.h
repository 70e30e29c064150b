/* From an address back to the source. */
#ifndef QUERY_SITES_POSITION_H
#define QUERY_SITES_POSITION_H

#include "query/sites/site.h"

struct frame {
	const char *function; /* "" if only the line is known */
	const char *path;
	uint32_t line;
	bool inlined;
};

typedef VEC(struct frame) frame_vec;

/* An address, in the terms of both the linker and the source. */
struct position {
	const char *symbol; /* or else its section; NULL if it is in none */
	uint64_t offset;
	const char *module;	    /* "vmlinux" too */
	const struct module *owner; /* NULL unless an index has it, at: */
	uint64_t address;
	frame_vec frames; /* its own function and line, then each that it was inlined into */
};

struct position position_of_site(struct question *question, const struct site *site);

/* These give the position of the instruction at the address, even at a function's entry. */
struct position position_of_instruction(struct question *question, const struct site *site);
struct position position_of_address(struct question *question, const struct module *module,
				    uint64_t address);

/* Copies what a position points to, but for what is in the index. */
struct position position_kept(struct arena *arena, struct position position);

#endif
