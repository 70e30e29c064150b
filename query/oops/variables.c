/* A variable is resolved as in a trace, and evaluated over the dump's registers. */
#include "query/oops/variables.h"

#include "query/decode/decode.h"
#include "query/expr/names.h"
#include "query/show/traced_argument.h"
#include "schema/base/text.h"

static bool register_value(const void *dump, const struct term *term, uint64_t *number)
{
	return term->kind == TERM_REGISTER && register_read(dump, term->number, number);
}

/* Makes a datum absent, and gives false, if the registers tell nothing of it. */
static bool keep_if_known(struct datum *datum)
{
	bool known = datum_is_known(datum) && datum->kind != DATUM_SKIPPED;

	if (datum->kind == DATUM_LIST || datum->kind == DATUM_RECORD) {
		known = false;
		vec_each (item, &datum->items)
			if (keep_if_known(item))
				known = true;
	}
	if (!known)
		*datum = (struct datum){ .kind = DATUM_ABSENT, .name = datum->name };
	return known;
}

static void add_variable(struct question *question, const struct site *site, const char *name,
			 const struct register_dump *registers, struct frame_values *frame)
{
	struct machine_state state = { .word = question->indexes->word,
				       .leaf = register_value,
				       .context = registers };
	struct traced_argument traced = { .name = name,
					  .argument = argument_of_variable(question->arena, name) };
	struct found_variable found;

	/* The kernel's macros name their temporaries so. */
	if (!variable_find_local(question, site, name, &found) ||
	    (starts_with(name, "__") && !(found.variable->flags & VARIABLE_PARAMETER)))
		return;

	struct value value = variable_value(question, site, &found);

	if (!traced_argument_finish(question, site, &value, &traced))
		return;

	struct datum datum = decode_value(
		&(struct decoder){ .state = &state, .arena = question->arena }, traced.display);
	const struct part *part = traced.display->parts.at;
	uint64_t pointer;

	if (!keep_if_known(&datum))
		return;
	datum.name = name;
	vec_push(question->arena, &frame->values.items, datum);
	if (type_shape(question, value.typed).kind == TYPE_POINTER &&
	    traced.display->parts.count == 1 && part->term->kind == TERM_REGISTER &&
	    term_evaluate(&state, part->term, part->bits, &pointer) == STATUS_KNOWN)
		vec_push(question->arena, &frame->pointers,
			 (struct held_pointer){ datum, value.typed, (uint32_t)part->term->number,
						pointer });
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
