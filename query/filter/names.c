#include "query/expr/names.h"

#include "query/filter/shorthand.h"
#include "query/scope/tracepoints.h"
#include "schema/base/text.h"

/* common_pid is tracefs's name for the thread's id. */
static const char *const task_names[] = { "comm", "cpu", "pid", "common_pid" };

/* Makes one of those names mean its $ form, which every site has. */
static void name_task_value(struct resolver *resolver, const char *name)
{
	struct expression form = { .kind = EXPRESSION_SPECIAL,
				   .spelling = name,
				   .name = text_is(name, "common_pid") ? "pid" : name };
	struct named_value named = { .name = name };

	kernel_form_value(resolver->question, resolver->site, &form, false, &named.value);
	vec_push(resolver->question->arena, &resolver->names, named);
}

/* Within $entry() and in a member's designator, a name is never an argument's. */
static bool uses_name(const struct expression *node, const char *name)
{
	if (!node || node->kind == EXPRESSION_ENTRY || node->kind == EXPRESSION_OFFSETOF)
		return false;
	if (node->kind == EXPRESSION_NAME)
		return text_is(node->name, name);

	/* What the parser took for a cast may turn out to be a name in parentheses. */
	if (node->kind == EXPRESSION_CAST && !*node->type.keyword && text_is(node->type.name, name))
		return true;
	if (node->kind == EXPRESSION_CONTAINER)
		return uses_name(node->left, name);
	return uses_name(node->left, name) || uses_name(node->right, name) ||
	       uses_name(node->third, name);
}

/* Whether a trace shows another number than C would compute with. */
static bool is_converted(struct question *question, const struct traced_argument *argument)
{
	if (argument->display->kind != DISPLAY_NUMBER)
		return false;
	if (argument->display->swapped)
		return true;
	if (type_shape(question, argument->formatted->value.typed).kind == TYPE_POINTER)
		return false;
	return argument->formatted->format.kind && argument->display->style != STYLE_SYMBOL;
}

static struct named_value argument_value(struct question *question,
					 const struct traced_argument *argument)
{
	const struct display *display = argument->display;
	const char *name = argument->name;
	struct named_value named = { .name = name };

	if (!display) {
		named.why_not = arena_printf(question->arena, "%s has no value there", name);
	} else if (display_is_buffer(display)) {
		named.why_not = arena_printf(
			question->arena,
			"%s has a length, so only NAME == \"TEXT\", != and ~ can compare it", name);
	} else if (argument->argument->format.count) {
		named.why_not = arena_printf(question->arena,
					     "%s is a row of numbers; compare one element", name);
	} else if (display->kind == DISPLAY_STRING) {
		named.value = value_of_term(display->address, (struct typed){ 0 },
					    question->indexes->word, name);
	} else if (is_converted(question, argument)) {
		named.value =
			value_of_integer(question, display_number(question->arena, display), name);
		named.stored = &argument->formatted->value;
		if (display->swapped)
			named.value.unswapped = named.stored;
	} else {
		named.value = argument->formatted->value;
	}
	return named;
}

/* In `*pos if pos != NULL`, the argument has been named pos without a word from the user. */
static bool check_given_name(const struct filter_scope *scope,
			     const struct traced_argument *argument)
{
	const char *name = argument->name, *text = argument->argument->text;
	const struct expression *own = expression_ungrouped(argument->argument->expression);

	if (own->kind == EXPRESSION_ENTRY)
		own = expression_ungrouped(own->left);
	if (argument->argument->name || own->kind == EXPRESSION_NAME ||
	    own->kind == EXPRESSION_SPECIAL)
		return true;
	if (site_has_local(scope->question, scope->site, name))
		return fail(
			scope->question->error, ERROR_AMBIGUOUS,
			"%s could be the variable or the argument %s; write %s=%s to mean the argument, or give that another name",
			name, text, name, text);
	for (size_t i = 0; i < COUNT_OF(task_names); i++)
		if (text_is(name, task_names[i]))
			question_note(scope->question,
				      "%s means the argument %s; that of the running task is $%s",
				      name, text, name);
	return true;
}

bool shorthand_resolver(const struct filter_scope *scope, const struct expression *expression,
			struct resolver *resolver)
{
	struct question *question = scope->question;

	*resolver = (struct resolver){ .question = question,
				       .site = scope->site,
				       .text = expression->spelling,
				       .role = scope->role };
	vec_each (argument, scope->arguments) {
		if (!uses_name(expression, argument->name))
			continue;
		if (argument->argument->is_implied) {
			if (tracepoint_hides_field(question, scope->site, argument->name))
				question_warn(
					question,
					"%s in the filter is the parameter, which may differ from the field that is shown; args.%s is that field",
					argument->name, argument->name);
			continue;
		}
		if (!check_given_name(scope, argument))
			return false;
		vec_push(question->arena, &resolver->names, argument_value(question, argument));
	}
	for (size_t i = 0; i < COUNT_OF(task_names); i++) {
		const char *name = task_names[i];
		const struct traced_argument *given = traced_argument_named(scope->arguments, name);

		if (!uses_name(expression, name) || (given && !given->argument->is_implied))
			continue;
		if (tracepoint_has_plain_field(question, scope->site, name))
			return fail(
				question->error, ERROR_AMBIGUOUS,
				"%s could be the running task's, or the field of %s; write $%s or args.%s",
				name, scope->site->function, name, name);
		if (!site_has_local(question, scope->site, name))
			name_task_value(resolver, name);
		else if (scope->is_for_all)
			return fail(
				question->error, ERROR_AMBIGUOUS,
				"%s could be the running task's, or the variable of %s; write $%s for the first, or give %s as an argument for the second",
				name, scope->site->function, name, name);
	}
	return true;
}

void shorthand_explain(const struct resolver *resolver)
{
	if (resolver->unknown)
		error_set(resolver->question->error, ERROR_UNAVAILABLE,
			  "%s is not among its arguments, and no variable there%s",
			  resolver->unknown,
			  variable_suggestions(resolver->question, resolver->site,
					       resolver->unknown));
}

bool shorthand_argument(const struct filter_scope *scope, const struct argument *argument,
			struct traced_argument *traced)
{
	const struct expression *expression = argument->expression;
	const struct traced_argument *named =
		expression->kind == EXPRESSION_NAME
			? traced_argument_named(scope->arguments, expression->name)
			: NULL;
	struct resolver resolver;
	struct value value;

	*traced = (struct traced_argument){ .name = argument->name, .argument = argument };
	if (named && named->argument->is_implied)
		named = NULL;
	if (named && named->display && argument->format.kind)
		return traced_argument_finish(scope->question, scope->site,
					      &named->formatted->value, traced);
	if (named && named->display) {
		traced->formatted = named->formatted;
		traced->display = named->display;
		return true;
	}
	if (!shorthand_resolver(scope, expression, &resolver))
		return false;
	if (resolve_argument(&resolver, argument, &value))
		return traced_argument_finish(scope->question, scope->site, &value, traced);
	shorthand_explain(&resolver);
	return false;
}
