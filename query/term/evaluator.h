/*
 * The one evaluator on the host: it computes a term over given registers and memory. Those may be
 * a crash's, or the slots of a record. The tests hold both back ends against it.
 *
 * GCC writes a division, a right shift or an absolute value in 8, 16 or 32 bits just
 * as it writes one in a whole word. `(unsigned)x >> 3` and `(unsigned)(x >> 3)` get
 * the same DWARF, and by DWARF's rules a negative int is divided wrongly. So the
 * value is computed in each width that the source may have used, and stands only if
 * they all agree.
 */
#ifndef QUERY_TERM_EVALUATOR_H
#define QUERY_TERM_EVALUATOR_H

#include "query/term/arithmetic.h"
#include "query/term/term.h"

/* One way to read the operations whose width DWARF leaves open. */
struct guess {
	unsigned word;
	struct number_type type;
	unsigned narrowest; /* that any of them could have had */
};

/* The first guess follows DWARF's rules. Computing with it shows which others there are. */
struct guess guess_first(unsigned word);
bool guess_next(struct guess *guess);

/* The type that an operation is done in, if its result may have been computed in `bits`. */
struct number_type guess_type(struct guess *guess, const struct term *operation, unsigned bits);

/* How narrow the computation of an operand may then have been. `other` is the other, or NULL. */
unsigned operand_bits(const struct term *operation, const struct term *other, unsigned bits);

/* What is known of a machine at one moment. */
struct machine_state {
	unsigned word;
	bool big_endian;

	/* Gives a leaf, such as a register, without its offset. False if it is not known. */
	bool (*leaf)(const void *context, const struct term *term, uint64_t *number);

	/* Reads one byte, or gives false for a fault. NULL if no memory is known. */
	bool (*read)(const void *context, uint64_t address, uint8_t *byte);
	const char *task_name; /* or NULL */
	const void *context;
};

/*
 * Gives the low `bits` bits. They are unknown if a leaf is, if the term divides by zero, or if the
 * widths disagree.
 */
enum value_status term_evaluate(const struct machine_state *state, const struct term *term,
				unsigned bits, uint64_t *result);

/*
 * Reads up to `*size` bytes of the text that a term is or points to, and sets `*size` to how many
 * it got. With `to_nul`, a NUL is the last. After a fault, those before it are still given.
 */
enum value_status term_evaluate_text(const struct machine_state *state, const struct term *term,
				     bool to_nul, uint8_t *text, size_t *size);

#endif
