#include "query/expr/byte_order.h"

#include "schema/base/text.h"

enum direction { FROM_BIG, FROM_LITTLE, TO_BIG, TO_LITTLE, ALWAYS };

struct conversion {
	const char *name;
	enum direction direction;
	unsigned size;
};

static const struct conversion conversions[] = {
	{ "ntohs", FROM_BIG, 2 },
	{ "ntohl", FROM_BIG, 4 },
	{ "htons", TO_BIG, 2 },
	{ "htonl", TO_BIG, 4 },
	{ "be16_to_cpu", FROM_BIG, 2 },
	{ "be32_to_cpu", FROM_BIG, 4 },
	{ "be64_to_cpu", FROM_BIG, 8 },
	{ "le16_to_cpu", FROM_LITTLE, 2 },
	{ "le32_to_cpu", FROM_LITTLE, 4 },
	{ "le64_to_cpu", FROM_LITTLE, 8 },
	{ "cpu_to_be16", TO_BIG, 2 },
	{ "cpu_to_be32", TO_BIG, 4 },
	{ "cpu_to_be64", TO_BIG, 8 },
	{ "cpu_to_le16", TO_LITTLE, 2 },
	{ "cpu_to_le32", TO_LITTLE, 4 },
	{ "cpu_to_le64", TO_LITTLE, 8 },
	{ "swab16", ALWAYS, 2 },
	{ "swab32", ALWAYS, 4 },
	{ "swab64", ALWAYS, 8 },
};

/* The kernel has each with two underscores before it too. */
static const struct conversion *conversion_named(const char *name)
{
	if (starts_with(name, "__"))
		name += 2;
	for (size_t i = 0; i < COUNT_OF(conversions); i++)
		if (text_is(conversions[i].name, name))
			return &conversions[i];
	return NULL;
}

bool byte_order_has_call(const char *name)
{
	return conversion_named(name) != NULL;
}

static bool swaps(const struct question *question, enum direction direction)
{
	if (direction == ALWAYS)
		return true;
	return question->indexes->arch->big_endian ==
	       (direction == FROM_LITTLE || direction == TO_LITTLE);
}

static bool is_swapped(struct question *question, const struct value *value)
{
	return value_has_type(value) && !value->bit_size && type_is_swapped(question, value->typed);
}

bool byte_order_call(const struct operation *operation, const char *name, struct value *value)
{
	struct question *question = operation->question;
	const struct conversion *conversion = conversion_named(name);
	bool swapping = swaps(question, conversion->direction);
	bool to_host = conversion->direction == FROM_BIG || conversion->direction == FROM_LITTLE;
	bool from_host = conversion->direction == TO_BIG || conversion->direction == TO_LITTLE;
	struct scalar operand;

	/* An argument's name is in the host's order already, and must not be swapped twice. */
	if (swapping && to_host && value->unswapped)
		*value = *value->unswapped;
	if (!scalar_of_value(operation, value, &operand))
		return false;
	if (operand.is_pointer)
		return operation_mismatch(operation, value,
					  "is no integer; write * before it for what it points to");

	bool converted = swapping && from_host && !is_swapped(question, value);
	struct integer number =
		integer_convert(question->arena, operand.integer, conversion->size, false);

	*value = value_of_integer(question,
				  swapping ? integer_swap(question->arena, number) : number,
				  operation->name);
	value->converted = converted;
	return true;
}

static bool refuse(const struct operation *operation, const struct expression *operand,
		   const struct value *value)
{
	struct question *question = operation->question;
	unsigned size = (unsigned)type_shape(question, value->typed).size;
	const struct conversion *call = conversions;
	const char *text = operand->spelling;

	while (call->size != size || call->direction > FROM_LITTLE ||
	       !swaps(question, call->direction))
		if (++call == conversions + COUNT_OF(conversions))
			return operation_mismatch(operation, value,
						  "has a size that does not suit its name");
	return fail(
		question->error, ERROR_AMBIGUOUS,
		"%s: %s is in the other byte order; write %s(%s) for the number that a trace shows, or (u%u)%s for its bytes as they are in memory",
		operation->text, text, call->name, text, 8 * size, text);
}

bool byte_order_check(const struct operation *operation, const struct expression *operand,
		      const struct value *value)
{
	return !is_swapped(operation->question, value) || refuse(operation, operand, value);
}

struct operand {
	const struct expression *node;
	struct value value;
	bool swapped;
};

/* Beside a number in the other order, an argument's name stands for what is in the kernel. */
static struct operand operand_of(struct question *question, const struct expression *node,
				 const struct value *own, const struct value *other)
{
	if (own->unswapped && (other->converted || is_swapped(question, other)))
		return (struct operand){ node, *own->unswapped, true };
	return (struct operand){ node, *own, is_swapped(question, own) };
}

static uint64_t size_of(struct question *question, const struct value *value)
{
	return type_shape(question, value->typed).size;
}

static bool is_constant(const struct operation *operation, const struct value *value,
			uint64_t *number)
{
	struct scalar scalar;

	return scalar_of_value(operation, value, &scalar) &&
	       integer_is_constant(scalar.integer, number);
}

/* Whether the bits of `other` line up with those of a swapped value, whichever order is meant. */
static bool lines_up(const struct operation *operation, const struct operand *swapped,
		     const struct operand *other)
{
	struct question *question = operation->question;
	uint64_t size = size_of(question, &swapped->value), number;

	if (other->swapped)
		return size_of(question, &other->value) == size;
	if (other->value.converted)
		return true;
	if (!is_width(size) || !is_constant(operation, &other->value, &number))
		return false;

	unsigned bits = 8 * (unsigned)size;

	return __builtin_bswap64(number) >> (64 - bits) == low_bits(number, bits);
}

/* Whether `other` has no bit beyond those of a swapped value. */
static bool fits(const struct operation *operation, const struct operand *swapped,
		 const struct operand *other)
{
	uint64_t size = size_of(operation->question, &swapped->value), number;

	if (is_constant(operation, &other->value, &number))
		return number == low_bits(number, 8 * (unsigned)size);
	return size_of(operation->question, &other->value) <= size;
}

static bool is_bitwise(enum binary_operator op)
{
	return op == OPERATOR_AND || op == OPERATOR_OR || op == OPERATOR_XOR;
}

static bool has_one_meaning(const struct operation *operation, enum binary_operator op,
			    const struct operand *swapped, const struct operand *other)
{
	uint64_t number;

	if (op == OPERATOR_AND_ALSO || op == OPERATOR_OR_ELSE)
		return true;
	if (operator_orders(op))
		return is_constant(operation, &other->value, &number) && !number;
	if (op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL || op == OPERATOR_AND)
		return lines_up(operation, swapped, other);
	return is_bitwise(op) && lines_up(operation, swapped, other) &&
	       fits(operation, swapped, other);
}

/* C's result is a plain integer, though its bytes are still in the operand's order. */
static void keep_order(struct question *question, const struct operand *swapped,
		       struct value *result)
{
	*result = value_of_term(result->storage.term, swapped->value.typed,
				size_of(question, &swapped->value), result->name);
}

bool byte_order_binary(const struct operation *operation, const struct expression *node,
		       struct value *left, const struct value *right)
{
	struct question *question = operation->question;
	struct operand a = operand_of(question, node->left, left, right);
	struct operand b = operand_of(question, node->right, right, left);
	const struct operand *swapped = a.swapped ? &a : &b, *other = a.swapped ? &b : &a;

	*left = a.value;
	if (!operate_binary(operation, node->op, left, &b.value))
		return false;
	if (!swapped->swapped) {
		left->converted = is_bitwise(node->op) && a.value.converted && b.value.converted;
		return true;
	}
	if (!has_one_meaning(operation, node->op, swapped, other))
		return refuse(operation, swapped->node, &swapped->value);
	if (is_bitwise(node->op))
		keep_order(question, swapped, left);
	return true;
}

bool byte_order_choice(const struct operation *operation, const struct expression *node,
		       struct value *condition, const struct value *yes, const struct value *no)
{
	struct question *question = operation->question;
	struct operand a = operand_of(question, node->right, yes, no);
	struct operand b = operand_of(question, node->third, no, yes);
	const struct operand *swapped = a.swapped ? &a : &b, *other = a.swapped ? &b : &a;

	if (!operate_choice(operation, condition, &a.value, &b.value))
		return false;
	if (!swapped->swapped) {
		condition->converted = a.value.converted && b.value.converted;
		return true;
	}
	if (!lines_up(operation, swapped, other) || !fits(operation, swapped, other))
		return refuse(operation, swapped->node, &swapped->value);
	keep_order(question, swapped, condition);
	return true;
}
