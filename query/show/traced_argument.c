#include "query/show/traced_argument.h"

#include "schema/base/text.h"

const struct traced_argument *traced_argument_named(const traced_argument_vec *arguments,
						    const char *name)
{
	vec_each (argument, arguments)
		if (text_is(argument->name, name))
			return argument;
	return NULL;
}

bool traced_argument_finish(struct question *question, const struct site *site,
			    const struct value *value, struct traced_argument *traced)
{
	struct formatted *formatted = arena_new(question->arena, struct formatted);
	struct display *display = arena_new(question->arena, struct display);

	if (!format_apply(question, site, value, traced->argument, formatted) ||
	    !display_of(question, site, formatted, display))
		return false;
	traced->formatted = formatted;
	traced->display = display;
	return true;
}
