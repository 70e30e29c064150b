/* Building terms with C's arithmetic: each has a stated width and sign, and constants fold. */
#ifndef QUERY_TERM_INTEGERS_H
#define QUERY_TERM_INTEGERS_H

#include "query/term/term.h"

/* A term whose low bits are a number of some type. */
struct integer {
	const struct term *term;
	unsigned size; /* 1, 2, 4 or 8 */
	bool is_signed;
};

struct integer integer_constant(struct arena *arena, uint64_t number, unsigned size,
				bool is_signed);

/* Whether an integer is a constant, and then its value, extended to 64 bits by its sign. */
bool integer_is_constant(struct integer integer, uint64_t *number);

struct integer integer_convert(struct arena *arena, struct integer from, unsigned size,
			       bool is_signed);

/* An operation of schema/expression.h, in the left operand's type. A comparison gives an int. */
struct integer integer_operate(struct arena *arena, enum opcode code, struct integer left,
			       struct integer right);

/* An int that is unknown at every hit. */
struct integer integer_without_value(struct arena *arena);

/* Only the chosen one is computed. Both must have one type. */
struct integer integer_choose(struct arena *arena, struct integer condition, struct integer yes,
			      struct integer no);

/* 1 or 0, as an int. */
struct integer integer_truth(struct arena *arena, struct integer integer);
struct integer integer_not(struct arena *arena, struct integer integer);

/* && and ||: the right one is computed only if the left does not decide. */
struct integer integer_join(struct arena *arena, bool both, struct integer left,
			    struct integer right);

/* The number that some parts make together, as one of `size` bytes. */
struct integer integer_of_parts(struct arena *arena, const part_vec *parts, unsigned size,
				bool is_signed);

/* Gives the integer with its bytes in the opposite order. */
struct integer integer_swap(struct arena *arena, struct integer integer);

/* Whether a pointer is one of the kernel's error codes, as an int. */
struct integer integer_is_error(struct arena *arena, struct integer pointer);

#endif
