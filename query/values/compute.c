#include "query/values/compute.h"

#include "query/values/arithmetic.h"

/* One way to read the operations whose width DWARF leaves open. */
struct guess {
	const struct computer *computer;
	struct number_type type;
	unsigned narrowest; /* that any of them could have had */
};

static bool depends_on_width(uint64_t code)
{
	return code == OP_DIV || code == OP_MOD || code == OP_SHR || code == OP_SHRA ||
	       code == OP_ABS;
}

/* How narrow the computation of an operand may have been, if that of its operation may be `bits`.
 */
static unsigned operand_bits(const struct term *operation, const struct term *other, unsigned bits)
{
	uint64_t constant = other && other->kind == TERM_CONSTANT ? (uint64_t)other->offset : 0;
	unsigned own = 64;

	if (operation->number >= OP_BRA && operation->number <= OP_NE)
		return own;
	if (operation->number == OP_CONVERT)
		own = 8 * operation->size;
	else if (operation->number == OP_AND && constant)
		own = 64 - (unsigned)__builtin_clzll(constant);
	else if (operation->number == OP_SHL && other == operation->right &&
		 constant < 8 * (uint64_t)operation->size)
		own = 8 * operation->size - (unsigned)constant;
	return own < bits ? own : bits;
}

static struct number_type type_of_operation(struct guess *guess, const struct term *operation,
					    unsigned bits)
{
	struct number_type stated = number_type(operation->left->type, guess->computer->word);
	const struct term *right = operation->right;

	if (stated.sign != SIGN_GENERIC || !depends_on_width(operation->number))
		return stated;

	/* A shift is by less than its width. */
	if (operation->number >= OP_SHR && right->kind == TERM_CONSTANT &&
	    (uint64_t)right->offset >= bits)
		bits = (uint64_t)right->offset < 64 ? (unsigned)right->offset + 1 : 64;
	if (bits < guess->narrowest)
		guess->narrowest = bits;
	if (bits > guess->type.bits)
		return stated;

	/* Only a division stands for both the signed and the unsigned operation. */
	return operation->number == OP_DIV ? guess->type
					   : (struct number_type){ guess->type.bits, SIGN_GENERIC };
}

static bool compute(struct guess *guess, const struct term *term, unsigned bits, uint64_t *result)
{
	const struct computer *computer = guess->computer;
	uint64_t left, right = 0;

	*result = 0;
	if (term->kind != TERM_OPERATION) {
		if (term->kind != TERM_CONSTANT && !computer->leaf(computer->context, term, result))
			return false;
		*result += (uint64_t)term->offset;
		return true;
	}
	if (!compute(guess, term->left, operand_bits(term, term->right, bits), &left))
		return false;
	if (term->number == OP_BRA) {
		bool taken = number_in(number_type(term->left->type, computer->word), left);

		return compute(guess, taken ? term->right->left : term->right->right, bits, result);
	}
	if (term->right &&
	    !compute(guess, term->right, operand_bits(term, term->left, bits), &right))
		return false;
	if (term->number == OP_CONVERT)
		*result = left;
	else if (!number_operate((uint8_t)term->number, type_of_operation(guess, term, bits), left,
				 right, result))
		return false;
	*result = number_in(number_type(term->type, computer->word),
			    *result + (uint64_t)term->offset);
	return true;
}

bool term_compute(const struct computer *computer, const struct term *term, unsigned bits,
		  uint64_t *result)
{
	struct guess guess = { computer, number_type(0, computer->word), 64 };
	uint64_t other;

	if (!compute(&guess, term, bits, result))
		return false;
	*result = low_bits(*result, bits);
	for (unsigned width = 8; width < 8 * computer->word; width *= 2) {
		for (int sign = SIGN_SIGNED; width >= guess.narrowest && sign <= SIGN_UNSIGNED;
		     sign++) {
			guess.type = (struct number_type){ width, sign };
			if (compute(&guess, term, bits, &other) && low_bits(other, bits) != *result)
				return false;
		}
	}
	return true;
}
