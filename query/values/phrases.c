#include "query/values/phrases.h"

struct phrases phrases_of_kernel(struct question *question)
{
	return (struct phrases){ .question = question,
				 .site = { .module = indexes_vmlinux(question->indexes),
					   .function = "" } };
}

void phrases_define(struct phrases *phrases, const char *name, const struct term *term)
{
	struct question *question = phrases->question;
	struct integer number = { term, question->indexes->word, false };

	vec_push(question->arena, &phrases->names,
		 (struct named_value){ .name = name,
				       .value = value_of_integer(question, number, name) });
}

const struct term *phrase_term(struct phrases *phrases, const char *text)
{
	struct question *question = phrases->question;
	struct scanner in = { "expression", text, text, question->arena, question->error };
	const struct expression *expression = expression_scan(&in);
	struct resolver resolver = {
		.question = question, .site = &phrases->site, .text = text, .names = phrases->names
	};
	struct scalar scalar;

	return expression && resolve_scalar(&resolver, expression, &scalar)
		       ? integer_convert(question->arena, scalar.integer, 8, false).term
		       : NULL;
}
