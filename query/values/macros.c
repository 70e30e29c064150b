#include "query/values/macros.h"

#include "schema/base/text.h"

#define HOW_TO_GET_MACROS \
	"install the kernel's headers and run probedex-index again, or give it --headers"

/* The indexes are of one kernel, so any that has macros will do. */
static struct store *store_with_macros(const struct question *question)
{
	vec_each (store, &question->indexes->stores)
		if (store_has_macros(*store))
			return *store;
	return NULL;
}

bool macro_constants(struct question *question, const char *prefix, macro_constant_vec *constants)
{
	struct macro_walk walk = { .store = store_with_macros(question), .prefix = prefix };

	*constants = (macro_constant_vec){ 0 };
	if (!walk.store)
		return question_has_index(question) &&
		       fail(question->error, ERROR_NOT_FOUND,
			    "the index has no macros; " HOW_TO_GET_MACROS);
	for (const struct macro *macro; (macro = store_next_macro(&walk));)
		if (macro->kind == MACRO_CONSTANT)
			vec_push(question->arena, constants,
				 (struct macro_constant){ macro->name, macro->value,
							  store_macro_header(walk.store, macro),
							  macro->order,
							  macro->flags & MACRO_ALIAS });
	return true;
}

const struct macro *macro_find(const struct question *question, const char *name)
{
	struct macro_walk walk = { .store = store_with_macros(question), .prefix = name };
	const struct macro *macro = walk.store ? store_next_macro(&walk) : NULL;

	return macro && text_is(macro->name, name) ? macro : NULL;
}
