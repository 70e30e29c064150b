#include "query/plan/spans.h"

#include "query/bpf/memory.h"
#include "query/expr/names.h"
#include "query/expr/snippets.h"
#include "query/plan/span_keys.h"
#include "schema/base/text.h"

enum { MOST_ARGUMENTS = 15, TEXT_SIZE = 256 };

/* An argument of the starts, as the first of them has it. */
struct kept {
	struct traced_argument argument;
	uint32_t place;
	uint32_t text_size; /* with its NUL, if it is kept as text; else 0 */
};

struct layout {
	VEC(struct kept) values;
	uint32_t places;
	const struct term *memory; /* of the running task; NULL if no value needs it */
	bool unpaired;
};

static bool points_into_event(const struct term *term)
{
	return term && term->kind != TERM_LOAD &&
	       (term->kind == TERM_EVENT || points_into_event(term->left) ||
		points_into_event(term->right));
}

/*
 * The display of a text that is gone when the start is over, and so must be copied. Else NULL.
 * That of a system call lasts until the task's next end, but probedex cannot read it for
 * --unpaired.
 */
static const struct display *passing_text(const struct traced_site *site,
					  const struct display *display, bool unpaired)
{
	if (display->kind == DISPLAY_NUMBER && display->items.count)
		display = display->items.at;
	if (display->kind != DISPLAY_CHARS && display->kind != DISPLAY_STRING)
		return NULL;
	if (term_is_text(display->address) || points_into_event(display->address))
		return display;
	return unpaired && site->probe->site.system_call ? display : NULL;
}

/* Gives 0 if the text may have any length. */
static uint32_t size_of_text(const struct display *text)
{
	if (text->address->kind == TERM_COMM)
		return TASK_NAME_SIZE;
	return text->kind == DISPLAY_CHARS && text->whole && text->size < TEXT_SIZE ? text->size + 1
										    : 0;
}

static struct kept *kept_named(const struct layout *layout, const char *name)
{
	vec_each (value, &layout->values)
		if (text_is(value->argument.name, name))
			return value;
	return NULL;
}

static void add_values(struct arena *arena, const struct traced_site *site, struct layout *layout)
{
	vec_each (argument, &site->arguments) {
		if (!argument->display)
			continue;

		const struct display *text =
			passing_text(site, argument->display, layout->unpaired);
		struct kept *known = kept_named(layout, argument->name);
		uint32_t size = text ? size_of_text(text) : 0;

		if (text && !size)
			size = TEXT_SIZE;
		if (!known)
			vec_push(arena, &layout->values, (struct kept){ *argument, 0, size });
		else if (known->text_size && size > known->text_size)
			known->text_size = size;
	}
}

static struct layout layout_of(struct question *question, const traced_site_vec *sites,
			       bool unpaired)
{
	const uint32_t place_size = sizeof(struct bpf_entry_value);
	struct layout layout = { .places = unpaired ? CARRIED_FOR_UNPAIRED : CARRIED_FOR_ANY,
				 .unpaired = unpaired };

	vec_each (site, sites)
		if (site->event->role == ROLE_SPAN_START)
			add_values(question->arena, site, &layout);
	vec_each (kept, &layout.values) {
		kept->place = layout.places;
		layout.places += 1 + (kept->text_size + place_size - 1) / place_size;
	}
	if (layout.values.count && !unpaired && indexes_vmlinux(question->indexes)) {
		struct snippets snippets = snippets_of_kernel(question);

		layout.memory = snippet_term(&snippets, "current->mm");
	}
	return layout;
}

static const struct term *copy_of_text(struct arena *arena, const struct term *text, uint32_t size,
				       bool may_be_longer)
{
	return term_new(arena, (struct term){ .kind = TERM_CARRIED_TEXT,
					      .left = text,
					      .size = size,
					      .byte = may_be_longer });
}

/* NULL if the value cannot be kept. */
static const struct term *term_to_keep(struct question *question, const struct traced_site *site,
				       const struct kept *kept, bool unpaired)
{
	struct arena *arena = question->arena;
	const struct traced_argument *first = &kept->argument;
	const struct traced_argument *own = traced_argument_named(&site->arguments, first->name);
	const struct term *lacking =
		integer_convert(arena, integer_without_value(arena), 8, false).term;

	if (!own || !own->display)
		return lacking;

	const struct display *text = passing_text(site, own->display, unpaired);

	if (text && kept->text_size)
		return size_of_text(text)
			       ? copy_of_text(arena, text->address, size_of_text(text), false)
			       : copy_of_text(arena, text->address, kept->text_size, true);
	if (text || kept->text_size || !text_is(own->formatted->c_type, first->formatted->c_type)) {
		question_warn(
			question,
			"%s: %s shows as ?, since an earlier --from has another type for it; cast it, or give it another name",
			site->event->point, own->name);
		return lacking;
	}

	const struct term *number = span_number_of(question, &site->probe->site, own);

	return points_into_event(number) ? NULL : number;
}

static bool carry_from(struct question *question, const struct layout *layout, uint32_t number,
		       struct traced_site *site)
{
	struct arena *arena = question->arena;

	vec_make(arena, &site->carried, layout->places);

	const struct term **places = site->carried.at;

	places[CARRIED_TIME] = context_value(question, CONTEXT_TIME, "").storage.term;
	places[CARRIED_MEMORY] = layout->memory;
	if (layout->unpaired) {
		const struct term *name = term_new(arena, (struct term){ .kind = TERM_COMM });

		places[CARRIED_SITE] = integer_constant(arena, number, 8, false).term;
		places[CARRIED_THREAD] = context_value(question, CONTEXT_PID, "").storage.term;
		places[CARRIED_CPU] = context_value(question, CONTEXT_CPU, "").storage.term;
		places[CARRIED_TASK_NAME] = copy_of_text(arena, name, TASK_NAME_SIZE, false);
	}
	vec_each (kept, &layout->values)
		if (!(places[kept->place] = term_to_keep(question, site, kept, layout->unpaired)))
			return fail(
				question->error, ERROR_UNSUPPORTED,
				"--from keeps only integers, pointers, $comm and an event's texts, and %s is none of those",
				kept->argument.argument->text);
	return true;
}

/* As in a return probe, the memory that a kept pointer points to is read at the end. */
static bool value_at_end(struct question *question, const struct site *site,
			 const struct kept *kept, struct value *value)
{
	struct value start = kept->argument.formatted->value;
	struct term term = { .kind = TERM_CARRIED, .number = kept->place };
	struct shape shape = value_has_type(&start)
				     ? type_shape(question, start.typed)
				     : (struct shape){ .size = question->indexes->word };

	if (kept->text_size) {
		term.kind = TERM_CARRIED_TEXT;
		shape.size = question->indexes->word;
		if (!type_named(question, &(struct type_name){ "", "char", 1 }, site->module,
				site_unit(site), &start.typed))
			return false;
	} else if (shape.kind == TYPE_ARRAY) {
		start.typed = shape.target;
		start.typed.stars++;
		shape.size = question->indexes->word;
	}
	*value =
		value_of_term(term_new(question->arena, term), start.typed, shape.size, start.name);
	return true;
}

static bool carry_to(struct question *question, const struct layout *layout,
		     struct traced_site *site)
{
	traced_argument_vec all = { 0 };

	vec_make(question->arena, &site->carried, layout->places);
	site->carried.at[CARRIED_MEMORY] = layout->memory;
	vec_each (kept, &layout->values) {
		struct traced_argument traced = { .name = kept->argument.name,
						  .argument = kept->argument.argument };
		struct value value;

		if (traced_argument_named(&site->arguments, traced.name))
			return fail(
				question->error, ERROR_EXISTS,
				"--from and --to both have an argument %s; give one another name",
				traced.name);
		if (!value_at_end(question, &site->probe->site, kept, &value) ||
		    !traced_argument_finish(question, &site->probe->site, &value, &traced))
			return false;
		vec_push(question->arena, &all, traced);
	}
	vec_each (argument, &site->arguments)
		vec_push(question->arena, &all, *argument);
	site->arguments = all;
	return true;
}

static bool add_age(struct question *question, struct traced_site *site)
{
	struct argument *argument = arena_new(question->arena, struct argument);
	struct traced_argument traced = { .name = "duration", .argument = argument };
	struct value value;

	if (!argument_parse("$duration", question->arena, argument, question->error) ||
	    !duration_value(question, &site->probe->site, ROLE_SPAN_END, &value) ||
	    !traced_argument_finish(question, &site->probe->site, &value, &traced))
		return false;
	vec_push(question->arena, &site->arguments, traced);
	return true;
}

/* Such an end shows as its start does, but has only the variables that the start has kept. */
static bool add_unpaired_ends(struct question *question, traced_site_vec *sites)
{
	struct arena *arena = question->arena;
	struct event *event = NULL;

	for (uint32_t i = 0, given = sites->count; i < given; i++) {
		const struct traced_site *start = &sites->at[i];

		if (start->event->role != ROLE_SPAN_START)
			continue;
		if (!event || start->event != start[-1].event) {
			event = arena_copy(arena, start->event, sizeof(*event));
			event->role = ROLE_SPAN_END;
			event->filter = NULL;
			event->on_return = false;
		}

		struct probe probe = { .site = { .module = start->probe->site.module,
						 .scope = NO_SCOPE,
						 .function = start->probe->site.function,
						 .attachment = ATTACH_NOTHING },
				       .place.text = start->probe->place.text };
		struct traced_site end = { .event = event,
					   .probe = arena_copy(arena, &probe, sizeof(probe)),
					   .position = start->position,
					   .dropped = start->dropped,
					   .start = i };

		if (!add_age(question, &end))
			return false;
		vec_push(arena, sites, end);
	}
	return true;
}

bool spans_plan(struct question *question, const struct trace_options *options,
		traced_site_vec *sites)
{
	struct layout layout = layout_of(question, sites, options->unpaired);
	const string_vec *keys = &options->keys;

	if (layout.values.count > MOST_ARGUMENTS || layout.places > MAX_CARRIED)
		return fail(question->error, ERROR_LIMIT,
			    "--from may have %d arguments, of which three can be texts; give fewer",
			    MOST_ARGUMENTS);
	if (!span_keys_plan(question, keys->count ? keys->at[0] : NULL, false, sites) ||
	    !span_keys_plan(question, keys->count ? *vec_last(keys) : NULL, true, sites) ||
	    (options->unpaired && !add_unpaired_ends(question, sites)))
		return false;
	vec_each (site, sites) {
		if (site->event->role == ROLE_SPAN_START &&
		    !carry_from(question, &layout, (uint32_t)(site - sites->at), site))
			return false;
		if (site->event->role == ROLE_SPAN_END && !carry_to(question, &layout, site))
			return false;
	}
	return true;
}
