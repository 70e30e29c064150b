#include "query/plan/span_keys.h"

#include "query/expr/names.h"
#include "query/expr/snippets.h"
#include "schema/base/text.h"

const struct term *span_number_of(struct question *question, const struct site *site,
				  const struct traced_argument *traced)
{
	const char *text = traced->argument->text;
	struct scalar scalar;

	return scalar_of_value(&(struct operation){ question, site, text, text },
			       &traced->formatted->value, &scalar)
		       ? integer_convert(question->arena, scalar.integer, 8, false).term
		       : NULL;
}

/* Gives C for the start time of the task that a key stands for, or NULL if the key is no task. */
static const char *start_time_of(struct question *question, const struct term *key,
				 struct typed typed)
{
	if (key->kind == TERM_CONTEXT &&
	    (key->number == CONTEXT_TASK || key->number == CONTEXT_PID))
		return "current->start_time";
	if (key->kind == TERM_CONTEXT && key->number == CONTEXT_TGID)
		return "current->group_leader->start_time";
	if (!typed.store)
		return NULL;

	struct shape shape = type_shape(question, typed);
	bool is_task = shape.kind == TYPE_POINTER && type_is_called(shape.target, "task_struct");

	return is_task ? "((struct task_struct *)key)->start_time" : NULL;
}

/* NULL if the key is no task, or the index does not know the kernel's tasks. */
static const struct term *birth_of_key(struct question *question, const struct term *key,
				       struct typed typed)
{
	const char *start_time = start_time_of(question, key, typed);

	if (!start_time || !indexes_vmlinux(question->indexes))
		return NULL;

	struct snippets snippets = snippets_of_kernel(question);

	snippets_define(&snippets, "key", key);
	return snippet_term(&snippets, start_time);
}

bool span_keys_plan(struct question *question, const char *text, bool of_ends,
		    traced_site_vec *sites)
{
	struct argument *argument = arena_new(question->arena, struct argument);
	bool given = false;

	if (text && !argument_parse(text_trimmed(question->arena, text), question->arena, argument,
				    question->error))
		return false;
	vec_each (site, sites) {
		struct filter_scope scope = traced_site_scope(question, site, true);
		struct traced_argument key;
		struct typed typed = { 0 };

		if (!role_is_of_span(site->event->role) ||
		    role_ends_span(site->event->role) != of_ends)
			continue;
		if (!text) {
			site->key = context_value(question, CONTEXT_TASK, "").storage.term;
		} else if (shorthand_argument(&scope, argument, &key)) {
			site->key = span_number_of(question, &site->probe->site, &key);
			typed = key.formatted->value.typed;
		}
		if (site->key && of_ends)
			site->born = birth_of_key(question, site->key, typed);
		if (site->key) {
			given = true;
			continue;
		}
		site->dropped = true;
		error_set(question->error, question->error->code, "%s: cannot apply --key %s: %s",
			  site->event->point, text, question->error->message);
		if (question->error->code != ERROR_UNAVAILABLE)
			return false;
		question_warn(question, "a site is skipped, and its hits missed, at %s",
			      question->error->message);
	}
	return given;
}
