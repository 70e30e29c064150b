/* DWARF's arithmetic, for constants now and for recorded values later. */
#ifndef QUERY_TERM_ARITHMETIC_H
#define QUERY_TERM_ARITHMETIC_H

#include "schema/expression.h"

/* How wide some numbers are, and whether they have a sign. */
struct number_type {
	unsigned bits;
	enum { SIGN_GENERIC, SIGN_SIGNED, SIGN_UNSIGNED } sign;
};

/* Decodes a value type of expression.h. The generic one has `word` bytes. */
struct number_type number_type(uint32_t value_type, unsigned word);

/* The number's bits in that type, extended to 64. */
uint64_t number_in(struct number_type type, uint64_t number);

/*
 * `b` is ignored if the operation takes one number, as OP_SWAP does here: it reverses the bytes.
 * False if it cannot be done on these.
 */
bool number_operate(uint8_t code, struct number_type type, uint64_t a, uint64_t b,
		    uint64_t *result);

#endif
