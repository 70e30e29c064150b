#include "query/sites/taking.h"

#include "query/store/suggest.h"
#include "query/syntax/tokens.h"
#include "schema/base/text.h"

enum { MOST_WRAPPERS = 16 };

const struct taking *taking_parse(const char *text, struct arena *arena, struct error *error)
{
	const char *whole = text_trimmed(arena, text);
	size_t length = strlen(whole) - (ends_with(whole, ";") ? 1 : 0), start = length;
	struct taking *taking = arena_new(arena, struct taking);

	while (start && is_identifier_character(whole[start - 1]))
		start--;
	taking->name = arena_strndup(arena, whole + start, length - start);
	if (start && identifier_length(taking->name) &&
	    type_name_parse(arena_strndup(arena, whole, start), arena, &taking->type, error) &&
	    *taking->type.name && !text_is(taking->type.name, "struct"))
		return taking;
	error_set(error, ERROR_USAGE,
		  "--taking takes a type and a name, as in 'struct sk_buff *skb', and not '%s'",
		  text);
	return NULL;
}

/* Qualifiers do not count, and a typedef is both itself and what it stands for. */
static bool is_of_type(struct store *store, uint32_t number, const struct type_name *wanted)
{
	uint32_t stars = wanted->stars;

	for (unsigned steps = 0; number && steps < MOST_WRAPPERS; steps++) {
		const struct type *type = store_type(store, number);

		if (!stars && (text_is(type->name, wanted->name) ||
			       text_is(type->name, type_other_spelling(wanted->name))))
			return true;
		if (type->kind == TYPE_POINTER && stars)
			stars--;
		else if (type->kind != TYPE_TYPEDEF && !kind_is_qualifier(type->kind))
			return false;
		number = type->target;
	}
	return !number && !stars && wanted->stars && text_is(wanted->name, "void");
}

const char *parameter_taken(const struct question *question, struct store *store,
			    const struct function *function, const char *otherwise)
{
	const struct taking *taking = question->options.taking;
	const char *first = NULL;

	vec_each (variable, &function->variables) {
		if (!(variable->flags & VARIABLE_PARAMETER) ||
		    !is_of_type(store, variable->type, &taking->type))
			continue;
		if (text_is(variable->name, taking->name))
			return variable->name;
		if (!first)
			first = variable->name;
	}
	return first ? first : otherwise;
}

/* Static functions of one name may differ, so only the declarations that have it are kept. */
bool functions_keep_taking(struct question *question, const char *what, function_vec *functions)
{
	const struct type_name *type = &question->options.taking->type;
	uint32_t kept = 0;

	if (*type->keyword && !store_name(functions->at->module->store, type->name, question->arena)
				       .refs[NAMED_TYPE]
				       .count)
		return fail(question->error, ERROR_NOT_FOUND, "no type %s %s in this build%s",
			    type->keyword, type->name,
			    suggest_name(question, type->name, 1U << NAMED_TYPE, ""));
	vec_each (function, functions) {
		struct store *store = function->module->store;
		u64_vec taking = { 0 };

		vec_each (number, &function->functions)
			if (parameter_taken(question, store, store_function(store, *number), NULL))
				vec_push(question->arena, &taking, *number);
		if (!taking.count)
			continue;
		if (taking.count < function->functions.count)
			function->symbols.count = 0;
		function->functions = taking;
		functions->at[kept++] = *function;
	}
	functions->count = kept;
	return kept || fail(question->error, ERROR_NOT_FOUND,
			    "no function that matches %s takes a %s%s%s %.*s", what, type->keyword,
			    *type->keyword ? " " : "", type->name, (int)type->stars, "********");
}
