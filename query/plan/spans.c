#include "query/plan/spans.h"

#include "query/bpf/memory.h"
#include "query/expr/names.h"
#include "query/expr/snippets.h"
#include "schema/base/text.h"

static const struct term *context_term(struct question *question, enum context context)
{
	return context_value(question, context, "").storage.term;
}

/* Gives all 64 bits of an integer or a pointer, and NULL for any other value. */
static const struct term *number_of(struct question *question, const struct site *site,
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

static bool add_keys(struct question *question, const char *text, enum event_role role,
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

		if (site->event->role != role)
			continue;
		if (!text) {
			site->key = context_term(question, CONTEXT_TASK);
		} else if (shorthand_argument(&scope, argument, &key)) {
			site->key = number_of(question, &site->probe->site, &key);
			typed = key.formatted->value.typed;
		}
		if (site->key && role == ROLE_SPAN_END)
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

/* The first value that a start has of each name. */
static traced_argument_vec values_to_carry(struct arena *arena, const traced_site_vec *sites)
{
	traced_argument_vec all = { 0 };

	vec_each (site, sites)
		vec_each (argument, &site->arguments)
			if (site->event->role == ROLE_SPAN_START && argument->display &&
			    !traced_argument_named(&all, argument->name))
				vec_push(arena, &all, *argument);
	return all;
}

static bool carry_from(struct question *question, const traced_argument_vec *values,
		       struct traced_site *site)
{
	const struct term *lacking =
		integer_convert(question->arena, integer_without_value(question->arena), 8, false)
			.term;

	vec_each (value, values) {
		const struct traced_argument *own =
			traced_argument_named(&site->arguments, value->name);
		const struct term *number = lacking;

		if (own && own->display &&
		    text_is(own->formatted->c_type, value->formatted->c_type))
			number = number_of(question, &site->probe->site, own);
		if (!number)
			return fail(
				question->error, ERROR_UNSUPPORTED,
				"--from keeps only integers and pointers for --to, and %s is neither",
				value->argument->text);
		vec_push(question->arena, &site->carried, number);
	}
	return true;
}

/* As in a return probe, the memory that such a value points to is read at the end. */
static bool carry_to(struct question *question, const traced_argument_vec *values,
		     struct traced_site *site)
{
	traced_argument_vec all = { 0 };

	vec_each (value, values) {
		const struct term *term =
			term_new(question->arena, (struct term){ .kind = TERM_CARRIED,
								 .number = site->carried.count });
		struct value start = value->formatted->value;
		struct traced_argument traced = { .name = value->name,
						  .argument = value->argument };
		uint64_t size = value_has_type(&start) ? type_shape(question, start.typed).size
						       : question->indexes->word;

		vec_push(question->arena, &site->carried, term);
		if (traced_argument_named(&site->arguments, value->name))
			return fail(
				question->error, ERROR_EXISTS,
				"--from and --to both have an argument %s; give one another name",
				value->name);
		if (value_has_type(&start) &&
		    type_shape(question, start.typed).kind == TYPE_ARRAY) {
			start.typed = type_shape(question, start.typed).target;
			start.typed.stars++;
			size = question->indexes->word;
		}
		start = value_of_term(term, start.typed, size, start.name);
		if (!traced_argument_finish(question, &site->probe->site, &start, &traced))
			return false;
		vec_push(question->arena, &all, traced);
	}
	vec_each (argument, &site->arguments)
		vec_push(question->arena, &all, *argument);
	site->arguments = all;
	return true;
}

bool spans_plan(struct question *question, const string_vec *keys, traced_site_vec *sites)
{
	traced_argument_vec values = values_to_carry(question->arena, sites);

	if (values.count >= MAX_CARRIED)
		return fail(question->error, ERROR_LIMIT,
			    "--from may have %d arguments; give fewer", MAX_CARRIED - 1);
	if (!add_keys(question, keys->count ? keys->at[0] : NULL, ROLE_SPAN_START, sites) ||
	    !add_keys(question, keys->count ? *vec_last(keys) : NULL, ROLE_SPAN_END, sites))
		return false;
	vec_each (site, sites) {
		if (!role_is_of_span(site->event->role))
			continue;
		vec_push(question->arena, &site->carried, context_term(question, CONTEXT_TIME));
		if (site->event->role == ROLE_SPAN_START && !carry_from(question, &values, site))
			return false;
		if (site->event->role == ROLE_SPAN_END && !carry_to(question, &values, site))
			return false;
	}
	return true;
}
