#include "query/events/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

#include "schema/base/text.h"

const char *event_name_for(struct arena *arena, const struct probe_point *point,
			   const char *function)
{
	/* As with perf probe, a clone's event is named after its function. */
	char *stem = arena_printf(arena, "%s%.*s%s%s", identifier_length(function) ? "" : "_",
				  (int)strcspn(function, "."), function, point->inner ? "__" : "",
				  point->inner ? point->inner : "");
	const char *suffix = "", *whole = point->inner ? stem : function;

	for (char *c = stem; *c; c++)
		if (!isalnum((unsigned char)*c))
			*c = '_';
	if (point->kind == POINT_RETURN || point->kind == POINT_AFTER_CALL)
		suffix = "__return";
	else if (point->kind == POINT_LINE && point->function && point->number)
		suffix = arena_printf(arena, "_L%" PRIu64, point->number);
	if (strlen(stem) + strlen(suffix) <= MAX_EVENT_NAME)
		return arena_join(arena, stem, suffix);

	/* The hash keeps apart long names that start alike. */
	return arena_printf(arena, "%.*s_%08" PRIx32 "%s",
			    (int)(MAX_EVENT_NAME - 9 - strlen(suffix)), stem,
			    (uint32_t)XXH3_64bits(whole, strlen(whole)), suffix);
}

const char *name_numbered(struct arena *arena, const char *name, unsigned number, size_t longest)
{
	const char *suffix = arena_printf(arena, "_%u", number);

	return arena_printf(arena, "%.*s%s", (int)(longest - strlen(suffix)), name, suffix);
}

static bool is_reserved(const char *name)
{
	static const char *const reserved[] = { "common_type",		"common_flags",
						"common_preempt_count", "common_pid",
						"common_tgid",		"__probe_ip",
						"__probe_ret_ip",	"__probe_func" };

	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		if (text_is(name, reserved[i]))
			return true;
	return false;
}

static bool is_taken(const struct event *event, const char *name)
{
	if (is_reserved(name) || (event->has_unsure && text_is(name, UNSURE_FIELD)) ||
	    (event->has_gaps &&
	     (text_is(name, "missing") ||
	      (starts_with(name, "missing") && strlen(name) == 8 && strchr("123", name[7])))))
		return true;
	vec_each (field, &event->fields)
		if (field->name && text_is(field->name, name))
			return true;
	return false;
}

/* The member that an expression ends in, or NULL. */
static const char *last_member(const struct expression *expression)
{
	for (const struct expression *root = expression_root(expression); expression != root;
	     expression = expression->left)
		if (expression->kind == EXPRESSION_MEMBER || expression->kind == EXPRESSION_ARROW)
			return expression->name;
	return NULL;
}

/* The kernel's $arg1, $stack and $comm with a format are numbered in a trace too. */
static bool is_self_naming(const struct argument *argument, const struct expression *root)
{
	if (root->kind != EXPRESSION_SPECIAL || starts_with(root->name, "arg") ||
	    starts_with(root->name, "stack"))
		return false;
	return strcasecmp(root->name, "comm") != 0 || text_is(argument->text, "$comm");
}

/* The name is that of the last member, or else of the variable or accessor and its format. */
const char *argument_natural_name(struct question *question, const struct argument *argument,
				  uint32_t number)
{
	const struct expression *root = expression_root(argument->expression);
	const char *name = last_member(argument->expression);

	if (!name && (root->kind == EXPRESSION_NAME || root->kind == EXPRESSION_CALL ||
		      root->kind == EXPRESSION_PASSED ||
		      (is_traced(question) && is_self_naming(argument, root))))
		name = root->name;
	if (name && expression_ungrouped(argument->expression) == root && argument->format.kind &&
	    !is_traced(question)) {
		const char *format = format_text(question->arena, argument->format);

		if (identifier_length(format))
			name = arena_printf(question->arena, "%s_%.*s", name,
					    (int)identifier_length(format), format);
	}

	/* A name from the index may be anything. */
	size_t length = name ? identifier_length(name) : 0;

	return length ? arena_strndup(question->arena, name,
				      length < MAX_ARGUMENT_NAME ? length : MAX_ARGUMENT_NAME)
		      : arena_printf(question->arena, "arg%u", number + 1);
}

bool fields_name(struct question *question, struct event *event)
{
	vec_each (field, &event->fields) {
		const char *given = field->argument->name;

		if (!given || (field != event->fields.at && field[-1].argument == field->argument))
			continue;
		if (is_taken(event, given))
			return fail(question->error, ERROR_EXISTS,
				    "the argument name %s is %s; choose another", given,
				    is_reserved(given) ? "the kernel's own" : "used twice");
		field->name = given;
	}
	vec_each (field, &event->fields) {
		const struct argument *argument = field->argument;

		if (field->name)
			continue;

		const char *stem =
			argument->name
				? argument->name
				: argument_natural_name(question, argument,
							(uint32_t)(field - event->fields.at));
		const char *name = stem;

		for (unsigned number = 1; is_taken(event, name); number++)
			name = name_numbered(question->arena, stem, number, MAX_ARGUMENT_NAME);
		field->name = name;
		field->unnamed =
			!argument->name && name == stem &&
			expression_is_kernel_form(expression_ungrouped(argument->expression));
	}
	return true;
}
