#include "query/term/integers.h"

#include "query/term/arithmetic.h"
#include "query/term/errnos.h"

static uint32_t type_of(unsigned size, bool is_signed)
{
	return size << VALUE_TYPE_SHIFT | (is_signed ? ENCODING_SIGNED : ENCODING_UNSIGNED);
}

static struct number_type number_type_of(struct integer integer)
{
	return number_type(type_of(integer.size, integer.is_signed), integer.size);
}

struct integer integer_constant(struct arena *arena, uint64_t number, unsigned size, bool is_signed)
{
	struct integer constant = { NULL, size, is_signed };

	constant.term = term_new(arena, (struct term){ .type = type_of(size, is_signed),
						       .offset = (int64_t)number_in(
							       number_type_of(constant), number) });
	return constant;
}

bool integer_is_constant(struct integer integer, uint64_t *number)
{
	*number = number_in(number_type_of(integer), (uint64_t)integer.term->offset);
	return term_is_constant(integer.term);
}

/* Gives the integer's term with its type stated, which makes all 64 bits right. */
static const struct term *stated(struct arena *arena, struct integer integer)
{
	uint32_t type = type_of(integer.size, integer.is_signed);
	uint64_t number;

	if (integer.term->type == type)
		return integer.term;
	if (integer_is_constant(integer, &number))
		return integer_constant(arena, number, integer.size, integer.is_signed).term;
	return term_new(arena, (struct term){ .kind = TERM_OPERATION,
					      .number = OP_CONVERT,
					      .size = integer.size,
					      .type = type,
					      .left = integer.term });
}

struct integer integer_convert(struct arena *arena, struct integer from, unsigned size,
			       bool is_signed)
{
	struct integer to = { size > from.size ? stated(arena, from) : from.term, size, is_signed };

	/* Where the low bits serve as they are, a fetch argument can still read them. */
	if (size > from.size)
		to.term = stated(arena, to);
	return to;
}

struct integer integer_operate(struct arena *arena, enum opcode code, struct integer left,
			       struct integer right)
{
	struct integer result = opcode_compares(code) ? (struct integer){ NULL, 4, true } : left;
	uint64_t a, b = 0, folded;
	bool constant_right = !right.term || integer_is_constant(right, &b);

	if (integer_is_constant(left, &a) && constant_right &&
	    number_operate(code, number_type_of(left), a, b, &folded))
		return integer_constant(arena, folded, result.size, result.is_signed);

	/* An offset is all that a fetch argument can add, so a sum keeps that form. */
	if ((code == OP_PLUS || code == OP_MINUS) && constant_right && !left.term->type) {
		result.term = term_plus(arena, left.term,
					sign_extend(code == OP_PLUS ? b : -b, 8 * left.size));
		return result;
	}
	result.term =
		term_new(arena, (struct term){ .kind = TERM_OPERATION,
					       .number = code,
					       .size = left.size,
					       .type = type_of(result.size, result.is_signed),
					       .left = stated(arena, left),
					       .right = right.term ? stated(arena, right) : NULL });
	return result;
}

/* A division by zero has no value. */
struct integer integer_without_value(struct arena *arena)
{
	struct integer zero = integer_constant(arena, 0, 4, true);

	return integer_operate(arena, OP_DIV, zero, zero);
}

struct integer integer_choose(struct arena *arena, struct integer condition, struct integer yes,
			      struct integer no)
{
	uint64_t number;

	if (integer_is_constant(condition, &number))
		return number ? yes : no;

	const struct term *both = term_new(arena, (struct term){ .kind = TERM_OPERATION,
								 .number = OP_SKIP,
								 .left = stated(arena, yes),
								 .right = stated(arena, no) });

	yes.term = term_new(arena, (struct term){ .kind = TERM_OPERATION,
						  .number = OP_BRA,
						  .size = yes.size,
						  .type = type_of(yes.size, yes.is_signed),
						  .left = stated(arena, condition),
						  .right = both });
	return yes;
}

static struct integer like(struct arena *arena, struct integer model, uint64_t number)
{
	return integer_constant(arena, number, model.size, model.is_signed);
}

struct integer integer_truth(struct arena *arena, struct integer integer)
{
	const struct term *term = integer.term;
	bool is_truth = term->kind == TERM_OPERATION && opcode_compares(term->number) &&
			!term->offset && integer.size == 4 && integer.is_signed;

	return is_truth ? integer : integer_operate(arena, OP_NE, integer, like(arena, integer, 0));
}

struct integer integer_not(struct arena *arena, struct integer integer)
{
	return integer_operate(arena, OP_EQ, integer, like(arena, integer, 0));
}

struct integer integer_join(struct arena *arena, bool both, struct integer left,
			    struct integer right)
{
	struct integer decided = integer_constant(arena, !both, 4, true);

	right = integer_truth(arena, right);
	return integer_choose(arena, left, both ? right : decided, both ? decided : right);
}

static struct integer shifted(struct arena *arena, enum opcode code, struct integer integer,
			      unsigned bits)
{
	return bits ? integer_operate(arena, code, integer, like(arena, integer, bits)) : integer;
}

/* The part's bits, with nothing above them. */
static struct integer part_alone(struct arena *arena, const struct part *part)
{
	unsigned used = part->shift + part->bits, size = 1;

	while (8 * size < used && size < 8)
		size *= 2;

	struct integer wide =
		integer_convert(arena, (struct integer){ part->term, size, false }, 8, false);

	return shifted(arena, OP_SHR, shifted(arena, OP_SHL, wide, 64 - used), 64 - part->bits);
}

struct integer integer_of_parts(struct arena *arena, const part_vec *parts, unsigned size,
				bool is_signed)
{
	const struct part *first = parts->at;

	if (parts->count == 1 && !first->shift && first->bits == 8 * size)
		return (struct integer){ first->term, size, is_signed };

	struct integer whole = part_alone(arena, first);
	unsigned bits = first->bits;

	for (const struct part *part = first + 1; part < first + parts->count; bits += part++->bits)
		whole = integer_operate(arena, OP_OR, whole,
					shifted(arena, OP_SHL, part_alone(arena, part), bits));
	if (is_signed && bits < 8 * size) {
		whole = integer_convert(arena, shifted(arena, OP_SHL, whole, 64 - bits), 8, true);
		whole = shifted(arena, OP_SHRA, whole, 64 - bits);
	}
	return integer_convert(arena, whole, size, is_signed);
}

struct integer integer_swap(struct arena *arena, struct integer integer)
{
	return integer_operate(arena, OP_SWAP, integer, (struct integer){ 0 });
}

struct integer integer_is_error(struct arena *arena, struct integer pointer)
{
	pointer.is_signed = false;
	return integer_operate(arena, OP_GE, pointer, like(arena, pointer, -(uint64_t)MAX_ERRNO));
}
