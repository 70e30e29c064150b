#include "query/events/resolved.h"

#include "query/kprobe/lower.h"
#include "query/kprobe/record.h"
#include "query/values/names.h"
#include "query/values/resolve.h"

static bool lower_added(struct question *question, const struct site *site,
			struct resolved *resolved)
{
	if (!fetch_lower(question, site, resolved->formatted, &resolved->fetch))
		return false;
	resolved->bulky = resolved->fetch.format.count && !resolved->formatted->format.count;
	return true;
}

/* Whether it can be recorded by itself. A trace then records it beside the site's others. */
static bool lower_traced(struct question *question, const struct site *site,
			 struct resolved *resolved)
{
	struct display *display = arena_new(question->arena, struct display), recorded;

	if (!display_of(question, site, resolved->formatted, display) ||
	    !display_record(question, site, display, &(struct fetch_slots){ 0 }, &recorded))
		return false;
	resolved->display = display;
	resolved->bulky = display_is_bulky(display);
	vec_each (item, &recorded.items)
		resolved->partial |= item->kind == DISPLAY_ABSENT;
	return true;
}

/* `value` is NULL if finding it has failed. `outer` are the remarks to go on with. */
static const struct resolved *finish(struct question *question, const struct site *site,
				     const struct value *value, struct resolved *resolved,
				     struct remarks outer)
{
	struct formatted *formatted = arena_alloc(question->arena, sizeof(*formatted));

	if (value && format_apply(question, site, value, resolved->argument, formatted))
		resolved->formatted = formatted;
	if (!resolved->formatted ||
	    !(is_traced(question) ? lower_traced : lower_added)(question, site, resolved)) {
		resolved->why_not = arena_strdup(question->arena, question->error->message);
		resolved->code = question->error->code;
	}
	resolved->remarks = question_swap_remarks(question, outer);
	return resolved;
}

const struct resolved *argument_resolve(struct question *question, const struct site *site,
					const struct argument *argument)
{
	struct resolved *resolved = arena_new(question->arena, struct resolved);
	struct remarks outer = question_swap_remarks(question, (struct remarks){ 0 });
	struct resolver resolver = { .question = question, .site = site, .text = argument->text };
	struct value value;
	bool found = resolve_expression(&resolver, argument->expression, &value);

	resolved->argument = argument;
	resolved->unknown = resolver.unknown;
	return finish(question, site, found ? &value : NULL, resolved, outer);
}

const struct resolved *variable_resolve(struct question *question, const struct site *site,
					const struct found_variable *found)
{
	struct resolved *resolved = arena_new(question->arena, struct resolved);
	struct remarks outer = question_swap_remarks(question, (struct remarks){ 0 });
	struct value value = variable_value(question, site, found);

	resolved->argument = argument_of_variable(question->arena, found->variable->name);
	return finish(question, site, &value, resolved, outer);
}

const char *resolved_if_traced(struct question *question, const struct site *site,
			       const struct resolved *resolved)
{
	if (is_traced(question) || !resolved->formatted)
		return "";

	struct remarks outer = question_swap_remarks(question, (struct remarks){ 0 });
	bool shown = lower_traced(question, site,
				  &(struct resolved){ .formatted = resolved->formatted });

	question_swap_remarks(question, outer);
	return shown ? "; --trace can show it" : "";
}
