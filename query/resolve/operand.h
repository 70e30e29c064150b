/* Following an argument's members, indexes and casts from its variable to a value. */
#ifndef QUERY_RESOLVE_OPERAND_H
#define QUERY_RESOLVE_OPERAND_H

#include "query/resolve/variables.h"

/* Some bits of an object that has a place. */
struct operand {
	struct place place;
	uint64_t whole_bits; /* the object's size, which a big-endian register needs */
	uint64_t bit_offset; /* into it, in memory order; may wrap, for memory */
	uint32_t bit_size;   /* 0 unless a bitfield */
	struct typed typed;  /* `store` is NULL for a raw fetch */
	const char *name;    /* of the variable */
};

/* The operand that an argument without its :TYPE stands for. */
bool operand_of_argument(struct query *query, const struct site *site,
			 const struct argument *argument, struct operand *operand);

struct operand operand_of_variable(struct query *query, const struct located *located);

/* A member or element. */
struct operand operand_field(struct operand owner, struct field field);

/* What a pointer points to. */
bool operand_deref(struct query *query, const struct site *site, struct operand *operand);

/*
 * The one place that holds the operand's first `bits` bits, with its address or
 * shift moved to them. In memory, `shift` is then the bit within the first byte.
 * Never pieces, and bytes become a constant if they fit.
 */
struct place operand_place(const struct query *query, const struct operand *operand, uint64_t bits);

/* Fails with "NAME why". */
bool operand_unavailable(struct query *query, const struct operand *operand, const char *why);

#endif
