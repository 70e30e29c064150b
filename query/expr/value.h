/*
 * A typed value: what an expression means at one site. It is a C type, and the storage that holds
 * an object of that type or a larger one around it.
 */
#ifndef QUERY_EXPR_VALUE_H
#define QUERY_EXPR_VALUE_H

#include "query/scope/variables.h"

struct value {
	struct typed typed; /* see value_has_type() */
	struct storage storage;
	uint64_t whole_bits; /* of the object in that storage, which a big-endian register needs */
	uint64_t bit_offset; /* into it, in memory order; may wrap, for memory */
	uint32_t bit_size;   /* 0 unless a bitfield */
	const char *name;    /* of the variable that it came from, for messages */

	/* These tell of the expression that gave the value. No operator passes them on unasked. */
	bool converted;	    /* htons() or its kin has put it into the other byte order */
	bool saved_address; /* $entry() has saved this pointer to text, but not the text */
	const struct value *unswapped; /* an argument's value before a trace swaps it */
};

/* For a value with `saved_address`, which both of its %s spell. */
#define TEXT_IS_NOT_SAVED                                                                         \
	"%s saves only the address; trace the entry for the text that was there, or write (char " \
	"*)%s for what is there at the return"

/*
 * The kernel's own forms have no type until they are cast. Their storage is a term, and their shape
 * is that of void.
 */
static inline bool value_has_type(const struct value *value)
{
	return value->typed.store || value->typed.builtin;
}

/* The value that is a term, of `size` bytes. */
struct value value_of_term(const struct term *term, struct typed typed, uint64_t size,
			   const char *name);

struct value value_of_variable(struct question *question, const struct found_variable *found);

struct value value_subobject(struct value owner, struct subobject part);

/* Turns a pointer into what it points to. */
bool value_deref(struct question *question, const struct site *site, struct value *value);

/*
 * The one storage that holds the value's first `bits` bits, with its address or
 * shift moved to them. In memory, `shift` is then the bit within the first byte.
 * Never pieces, and bytes become a constant if they fit.
 */
struct storage value_storage(struct question *question, const struct value *value, uint64_t bits);

/* Gives a value's address, or fails with `advice`. `size` is in bytes, or 0 if it is not known. */
const struct term *value_address(struct question *question, const struct value *value,
				 uint64_t size, const char *advice);

/* Adds the parts that hold the value's first `bits` bits, 1 to 64. */
bool value_parts(struct question *question, const struct value *value, uint64_t bits, bool user,
		 part_vec *parts);

/* Fails with "NAME why". */
bool value_unavailable(struct question *question, const struct value *value, const char *why);

#endif
