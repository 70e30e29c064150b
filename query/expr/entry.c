#include "query/expr/entry.h"

/* Whether a term is the same at the return as at the entry, once its registers are the entry's. */
static bool needs_only_registers(const struct term *term)
{
	return !term_has(term, TERM_LOAD) && !term_has(term, TERM_CONTEXT) &&
	       !term_has(term, TERM_PER_CPU) && !term_has(term, TERM_MATCH) &&
	       !term_has(term, TERM_STACK) && !term_has(term, TERM_STACK_WORD);
}

bool entry_save(const struct operation *operation, struct value *value)
{
	struct question *question = operation->question;
	struct shape shape = type_shape(question, value->typed);
	struct scalar scalar;

	if (!scalar_of_value(operation, value, &scalar))
		return false;

	/* Only a number is saved, though an array would seem to be. */
	if (shape.kind == TYPE_ARRAY)
		return fail(
			question->error, ERROR_UNSUPPORTED,
			"%s: an array cannot be saved at the entry; save one element, or trace the entry too",
			operation->name);

	uint64_t size = value_has_type(value) ? shape.size : scalar.integer.size;
	const struct term *term = term_low_bits(scalar.integer.term, 8 * size);

	if (needs_only_registers(term) && question->indexes->arch)
		term = term_at_entry(question->arena, term, question->indexes->arch);
	else
		term = term_new(
			question->arena,
			(struct term){ .kind = TERM_ENTRY, .size = (uint32_t)size, .left = term });
	*value = value_of_term(term, scalar.pointer, size, value->name);
	value->saved_address = scalar.is_pointer && type_is_called(shape.target, "*char");
	return true;
}
