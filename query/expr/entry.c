#include "query/expr/entry.h"

/* Whether a term is the same at the return as at the entry, once its registers are the entry's. */
static bool needs_only_registers(const struct term *term)
{
	return !term_has(term, TERM_LOAD) && !term_has(term, TERM_CONTEXT) &&
	       !term_has(term, TERM_PER_CPU) && !term_has(term, TERM_MATCH) &&
	       !term_has(term, TERM_STACK) && !term_has(term, TERM_STACK_WORD);
}

/* Only a number is saved, though an array would seem to be. */
static bool check_saved(struct question *question, const char *spelling, struct typed typed)
{
	return type_shape(question, typed).kind != TYPE_ARRAY ||
	       fail(question->error, ERROR_UNSUPPORTED,
		    "%s: an array cannot be saved at the entry; save one element, or trace the entry too",
		    spelling);
}

static bool points_to_text(struct question *question, struct typed typed)
{
	struct shape shape = type_shape(question, typed);

	return shape.kind == TYPE_POINTER && type_is_called(shape.target, "*char");
}

bool entry_save(const struct operation *operation, struct value *value)
{
	struct question *question = operation->question;
	struct scalar scalar;

	if (!scalar_of_value(operation, value, &scalar) ||
	    (value_has_type(value) && !check_saved(question, operation->name, value->typed)))
		return false;

	uint64_t size = value_has_type(value) && !scalar.is_pointer
				? type_shape(question, value->typed).size
				: scalar.integer.size;
	const struct term *term = term_low_bits(scalar.integer.term, 8 * size);

	*value = value_of_term(
		needs_only_registers(term) && question->indexes->arch
			? term_at_entry(question->arena, term, question->indexes->arch)
			: term_new(question->arena, (struct term){ .kind = TERM_ENTRY,
								   .size = (uint32_t)size,
								   .left = term }),
		scalar.pointer, size, value->name);
	value->saved_address = scalar.is_pointer && points_to_text(question, scalar.pointer);
	return true;
}
