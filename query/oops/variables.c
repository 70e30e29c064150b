/* A variable is resolved and shown as in a trace, with the dump's numbers in place of registers. */
#include "query/oops/variables.h"

#include "query/trace/decode.h"
#include "query/values/compute.h"
#include "query/values/names.h"
#include "schema/base/text.h"

static bool register_value(const void *context, const struct term *term, uint64_t *number)
{
	const struct register_dump *registers = context;
	bool known = term->kind == TERM_REGISTER && term->number < DUMPED_REGISTERS &&
		     registers->known & 1U << term->number;

	*number = known ? registers->values[term->number] : 0;
	return known;
}

static bool fill_number(struct arena *arena, const struct computer *computer,
			struct display *display)
{
	uint64_t number;

	display->items.count = 0;
	if (display->style == STYLE_SYMBOL)
		display->style = STYLE_POINTER;
	vec_detach(arena, &display->parts);
	vec_each (part, &display->parts) {
		if (!term_compute(computer, part->term, part->shift + part->bits, &number))
			return false;
		part->term = term_new(arena, (struct term){ .offset = (int64_t)number });
	}
	return true;
}

/* Makes its terms constants. What needs memory becomes absent, and false if that is all of it. */
static bool fill(struct arena *arena, const struct computer *computer, struct display *display)
{
	bool any = display->kind == DISPLAY_NUMBER && fill_number(arena, computer, display);

	vec_detach(arena, &display->items);
	for (uint32_t i = 0; display_is_bulky(display) && i < display->items.count; i++)
		any |= fill(arena, computer, &display->items.at[i]);
	if (!any)
		display->kind = DISPLAY_ABSENT;
	return any;
}

static void add_variable(struct question *question, const struct site *site, const char *name,
			 const struct register_dump *registers, struct frame_values *frame)
{
	struct computer computer = { register_value, registers, question->indexes->word };
	struct shown shown = { .name = name,
			       .argument = argument_of_variable(question->arena, name) };
	struct found_variable found;

	/* The kernel's macros name their temporaries so. */
	if (!variable_find_local(question, site, name, &found) ||
	    (starts_with(name, "__") && !(found.variable->flags & VARIABLE_PARAMETER)))
		return;

	struct value value = variable_value(question, site, &found);

	if (!shown_finish(question, site, &value, &shown))
		return;

	struct display display = *shown.display;

	if (!fill(question->arena, &computer, &display))
		return;

	struct datum datum = decode_value(
		&(struct decoder){ .word = question->indexes->word, .arena = question->arena },
		&display);
	const struct part *part = shown.display->parts.at;

	datum.name = name;
	vec_push(question->arena, &frame->values.items, datum);
	if (type_shape(question, value.typed).kind == TYPE_POINTER &&
	    shown.display->parts.count == 1 && part->term->kind == TERM_REGISTER)
		vec_push(question->arena, &frame->pointers,
			 (struct held_pointer){ datum, value.typed, (uint32_t)part->term->number,
						(uint64_t)display.parts.at->term->offset });
}

frame_values_vec variables_of_dump(struct question *question, const struct position *position,
				   const struct register_dump *registers)
{
	struct site site = site_at_address(question, position->owner, position->address);
	frame_values_vec frames = { 0 };

	while (site.body && site.scope != NO_SCOPE) {
		const struct scope *scope =
			&site.body->scopes.at[scope_call(site.body, site.scope)];
		string_vec names = variable_names(question, &site, SET_LOCALS);
		struct frame_values frame = { .function = site_function(&site)->name,
					      .inlined = scope->kind == SCOPE_INLINE,
					      .values.kind = DATUM_RECORD };

		vec_each (name, &names)
			add_variable(question, &site, *name, registers, &frame);
		if (frame.values.items.count)
			vec_push(question->arena, &frames, frame);
		if (!frame.inlined)
			break;
		site.scope = site.body->scopes.at[scope->parent].instance;
		site.file = scope->call_file;
		site.line = scope->call_line;
		site.function = site_function(&site)->name;
	}
	return frames;
}
