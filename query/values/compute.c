#include "query/values/compute.h"

static bool depends_on_width(uint64_t code)
{
	return code == OP_DIV || code == OP_MOD || code == OP_SHR || code == OP_SHRA ||
	       code == OP_ABS;
}

unsigned operand_bits(const struct term *operation, const struct term *other, unsigned bits)
{
	uint64_t constant = other && other->kind == TERM_CONSTANT ? (uint64_t)other->offset : 0;
	unsigned own = 64;

	if (operation->number == OP_SWAP ||
	    (operation->number >= OP_BRA && operation->number <= OP_NE))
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

struct number_type guess_type(struct guess *guess, const struct term *operation, unsigned bits)
{
	struct number_type stated = number_type(operation->left->type, guess->word);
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

struct guess guess_first(unsigned word)
{
	return (struct guess){ word, number_type(0, word), 64 };
}

bool guess_next(struct guess *guess)
{
	struct number_type *type = &guess->type;

	if (type->sign == SIGN_SIGNED) {
		type->sign = SIGN_UNSIGNED;
		return true;
	}
	*type = (struct number_type){ type->sign == SIGN_GENERIC ? 8 : 2 * type->bits,
				      SIGN_SIGNED };
	while (type->bits < guess->narrowest)
		type->bits *= 2;
	return type->bits < 8 * guess->word;
}

static bool compute(const struct computer *computer, struct guess *guess, const struct term *term,
		    unsigned bits, uint64_t *result)
{
	uint64_t left, right = 0;

	*result = 0;
	if (term->kind != TERM_OPERATION) {
		if (term->kind != TERM_CONSTANT && !computer->leaf(computer->context, term, result))
			return false;
		*result += (uint64_t)term->offset;
		return true;
	}
	if (!compute(computer, guess, term->left, operand_bits(term, term->right, bits), &left))
		return false;
	if (term->number == OP_BRA) {
		bool taken = number_in(number_type(term->left->type, computer->word), left);

		if (!compute(computer, guess, taken ? term->right->left : term->right->right, bits,
			     result))
			return false;
	} else if (term->number == OP_CONVERT) {
		*result = left;
	} else if ((term->right && !compute(computer, guess, term->right,
					    operand_bits(term, term->left, bits), &right)) ||
		   !number_operate((uint8_t)term->number, guess_type(guess, term, bits), left,
				   right, result)) {
		return false;
	}
	*result = number_in(number_type(term->type, computer->word),
			    *result + (uint64_t)term->offset);
	return true;
}

bool term_compute(const struct computer *computer, const struct term *term, unsigned bits,
		  uint64_t *result)
{
	struct guess guess = guess_first(computer->word);
	uint64_t other;

	if (!compute(computer, &guess, term, bits, result))
		return false;
	*result = low_bits(*result, bits);
	while (guess_next(&guess))
		if (compute(computer, &guess, term, bits, &other) &&
		    low_bits(other, bits) != *result)
			return false;
	return true;
}
