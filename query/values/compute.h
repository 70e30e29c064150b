/*
 * Finishes a value's arithmetic, once its registers and memory are known.
 *
 * GCC writes a division, a right shift or an absolute value in 8, 16 or 32 bits just
 * as it writes one in a whole word. `(unsigned)x >> 3` and `(unsigned)(x >> 3)` get
 * the same DWARF, and by DWARF's rules a negative int is divided wrongly. So the
 * value is computed in each width that the source may have used, and stands only if
 * they all agree.
 */
#ifndef QUERY_VALUES_COMPUTE_H
#define QUERY_VALUES_COMPUTE_H

#include "query/values/arithmetic.h"
#include "query/values/term.h"

/* One way to read the operations whose width DWARF leaves open. */
struct guess {
	unsigned word;
	struct number_type type;
	unsigned narrowest; /* that any of them could have had */
};

/* The first is by DWARF's rules. Computing with it shows which others there are. */
struct guess guess_first(unsigned word);
bool guess_next(struct guess *guess);

/* The type that an operation is done in, if its result may have been computed in `bits`. */
struct number_type guess_type(struct guess *guess, const struct term *operation, unsigned bits);

/* How narrow the computation of an operand may then have been. `other` is the other, or NULL. */
unsigned operand_bits(const struct term *operation, const struct term *other, unsigned bits);

struct computer {
	/* Gives what is neither a constant nor an operation, without its offset. */
	bool (*leaf)(const void *context, const struct term *term, uint64_t *number);
	const void *context;
	unsigned word;
};

/* The low `bits` bits. False if a leaf is not known, it divides by zero, or the widths disagree. */
bool term_compute(const struct computer *computer, const struct term *term, unsigned bits,
		  uint64_t *result);

#endif
