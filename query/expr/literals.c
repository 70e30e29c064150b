#include "query/expr/literals.h"

/* The first of int, unsigned, long and so on that its spelling allows and that holds it. */
static struct value number_value(struct question *question, const struct expression *node)
{
	struct literal literal = node->literal;
	uint64_t number = (uint64_t)node->number;
	unsigned size = literal.longs ? question->indexes->word : 4;

	if (literal.longs == 2 ||
	    number > (literal.is_unsigned || !literal.decimal ? UINT32_MAX : INT32_MAX))
		size = 8;
	return value_of_integer(
		question,
		integer_constant(question->arena, number, size,
				 !literal.is_unsigned && !(number >> (8 * size - 1))),
		node->spelling);
}

/* A character is an int, but has the value of a char, which has a sign in some builds. */
bool literal_value(struct question *question, const struct site *site,
		   const struct expression *node, struct value *value)
{
	static const struct type_name name = { "", "char", 0 };
	struct typed plain;

	*value = number_value(question, node);
	if (*node->spelling != '\'' || node->number <= INT8_MAX)
		return true;
	if (!site->module)
		return question_has_index(question);
	if (!type_named(question, &name, site->module, site_unit(site), &plain))
		return false;

	struct shape shape = type_shape(question, plain);
	uint64_t extended = (uint64_t)sign_extend((uint64_t)node->number, 8);

	if (shape_is_signed(&shape))
		*value = value_of_integer(question,
					  integer_constant(question->arena, extended, 4, true),
					  node->spelling);
	return true;
}
