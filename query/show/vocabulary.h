/* The names that :name and :flags give to numbers. */
#ifndef QUERY_SHOW_VOCABULARY_H
#define QUERY_SHOW_VOCABULARY_H

#include "query/expr/value.h"

/* A name for the numbers that have `value` in the bits of `mask`. */
struct meaning_of_bits {
	const char *name;
	uint64_t mask, value;
};

/* A number takes, in this order, each name that fits it in bits which no earlier one has used. */
struct vocabulary {
	VEC(struct meaning_of_bits) words;
};

/*
 * `names` is an enum's tag, an enumerator, a macro or a prefix of macros. If it is NULL, the type
 * must tell. NULL on failure.
 */
const struct vocabulary *vocabulary_find(struct question *question, const struct site *site,
					 const char *names, struct typed typed, bool of_flags);

/* Joins with | the names of a number of `bits` bits, and its other bits. NULL if it has none. */
const char *vocabulary_spell(const struct vocabulary *vocabulary, uint64_t number, unsigned bits,
			     struct arena *arena);

#endif
