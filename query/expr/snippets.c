#include "query/expr/snippets.h"

struct snippets snippets_of_kernel(struct question *question)
{
	return (struct snippets){ .question = question,
				  .site = { .module = indexes_vmlinux(question->indexes),
					    .function = "" } };
}

void snippets_define(struct snippets *snippets, const char *name, const struct term *term)
{
	struct question *question = snippets->question;
	struct integer number = { term, question->indexes->word, false };

	vec_push(question->arena, &snippets->names,
		 (struct named_value){ .name = name,
				       .value = value_of_integer(question, number, name) });
}

const struct term *snippet_term(struct snippets *snippets, const char *text)
{
	struct question *question = snippets->question;
	struct scanner in = { "expression", text, text, question->arena, question->error };
	const struct expression *expression = expression_scan(&in);
	struct resolver resolver = { .question = question,
				     .site = &snippets->site,
				     .text = text,
				     .names = snippets->names };
	struct scalar scalar;

	return expression && resolve_scalar(&resolver, expression, &scalar)
		       ? integer_convert(question->arena, scalar.integer, 8, false).term
		       : NULL;
}
