#include "query/trace/spans.h"

#include "query/bpf/memory.h"
#include "query/values/names.h"
#include "query/values/phrases.h"
#include "schema/base/text.h"

static const struct term *context_term(struct question *question, enum context context)
{
	return context_value(question, context, "").storage.term;
}

/* All 64 bits of an integer or pointer. NULL if it is neither. */
static const struct term *number_of(struct question *question, const struct site *site,
				    const struct shown *shown)
{
	const char *text = shown->argument->text;
	struct scalar scalar;

	return scalar_of_value(&(struct operation){ question, site, text, text },
			       &shown->formatted->value, &scalar)
		       ? integer_convert(question->arena, scalar.integer, 8, false).term
		       : NULL;
}

/* The task that a key stands for, as C, or NULL. */
static const char *task_of_key(const struct term *key, const char *c_type)
{
	if (key->kind == TERM_CONTEXT && key->number == CONTEXT_TASK)
		return "current";
	if (key->kind == TERM_CONTEXT && key->number == CONTEXT_PID)
		return "current";
	if (key->kind == TERM_CONTEXT && key->number == CONTEXT_TGID)
		return "current->group_leader";
	return ends_with(c_type, "struct task_struct*") ? "((struct task_struct *)key)" : NULL;
}

/* NULL if the key is no task, or the index does not know the kernel's tasks. */
static const struct term *birth_of_key(struct question *question, const struct term *key,
				       const char *c_type)
{
	const char *task = task_of_key(key, c_type);

	if (!task || !indexes_vmlinux(question->indexes))
		return NULL;

	struct phrases phrases = phrases_of_kernel(question);

	phrases_define(&phrases, "key", key);
	return phrase_term(&phrases, arena_join(question->arena, task, "->start_time"));
}

static bool add_keys(struct question *question, const char *text, enum span_role role,
		     traced_site_vec *sites)
{
	struct argument *argument = arena_new(question->arena, struct argument);
	bool given = false;

	if (text && !argument_parse(text_trimmed(question->arena, text), question->arena, argument,
				    question->error))
		return false;
	vec_each (site, sites) {
		const struct site *own = &site->probe->site;
		struct shown key;

		if (site->event->span != role)
			continue;
		if (!text)
			site->key = context_term(question, CONTEXT_TASK);
		else if (shown_resolve(question,
				       &(struct filter_scope){ own, &site->arguments,
							       &(string_vec){ 0 }, false },
				       argument, &key))
			site->key = number_of(question, own, &key);
		if (site->key && role == SPAN_TO)
			site->born = birth_of_key(question, site->key,
						  text ? key.formatted->c_type : "");
		given |= site->key != NULL;
		site->dropped |= !site->key;
		if (site->key)
			continue;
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
static shown_vec values_to_carry(struct arena *arena, const traced_site_vec *sites)
{
	shown_vec all = { 0 };

	vec_each (site, sites)
		vec_each (argument, &site->arguments)
			if (site->event->span == SPAN_FROM && argument->display &&
			    !shown_named(&all, argument->name))
				vec_push(arena, &all, *argument);
	return all;
}

static bool carry_from(struct question *question, const shown_vec *values, struct traced_site *site)
{
	/* A division by zero has no value. */
	struct integer zero = integer_constant(question->arena, 0, 8, false);
	const struct term *lacking = integer_operate(question->arena, OP_DIV, zero, zero).term;

	vec_each (value, values) {
		const struct shown *own = shown_named(&site->arguments, value->name);
		const struct term *number =
			own && own->display &&
					text_is(own->formatted->c_type, value->formatted->c_type)
				? number_of(question, &site->probe->site, own)
				: lacking;

		if (!number)
			return fail(question->error, ERROR_UNSUPPORTED,
				    "--from keeps only integers and pointers for --to, and %s is "
				    "neither",
				    value->argument->text);
		vec_push(question->arena, &site->carried, number);
	}
	return true;
}

/* As in a return probe, the memory that such a value points to is read at the end. */
static bool carry_to(struct question *question, const shown_vec *values, struct traced_site *site)
{
	shown_vec all = { 0 };

	vec_each (value, values) {
		const struct term *term =
			term_new(question->arena, (struct term){ .kind = TERM_CARRIED,
								 .number = site->carried.count });
		struct value start = value->formatted->value;
		struct shown shown = { .name = value->name, .argument = value->argument };
		uint64_t size = value_has_type(&start) ? type_shape(question, start.typed).size
						       : question->indexes->word;

		vec_push(question->arena, &site->carried, term);
		if (shown_named(&site->arguments, value->name))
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
		if (!shown_finish(question, &site->probe->site, &start, &shown))
			return false;
		vec_push(question->arena, &all, shown);
	}
	vec_each (argument, &site->arguments)
		vec_push(question->arena, &all, *argument);
	site->arguments = all;
	return true;
}

bool spans_plan(struct question *question, const string_vec *keys, traced_site_vec *sites)
{
	shown_vec values = values_to_carry(question->arena, sites);

	if (values.count >= MAX_CARRIED)
		return fail(question->error, ERROR_LIMIT,
			    "--from may have %d arguments; give fewer", MAX_CARRIED - 1);
	if (!add_keys(question, keys->count ? keys->at[0] : NULL, SPAN_FROM, sites) ||
	    !add_keys(question, keys->count ? *vec_last(keys) : NULL, SPAN_TO, sites))
		return false;
	vec_each (site, sites) {
		if (!site->event->span)
			continue;
		vec_push(question->arena, &site->carried, context_term(question, CONTEXT_TIME));
		if (!(site->event->span == SPAN_FROM ? carry_from : carry_to)(question, &values,
									      site))
			return false;
	}
	return true;
}
