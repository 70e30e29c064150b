/*
 * The kernel wants an event to have the same fields at all its sites, and the sites disagree:
 *
 *			len		flags		fields
 *	site 1		%si:s32		%dx:x32		len=%si:s32 flags=%dx:x32 missing=\0
 *	site 2		none		\4:x32		len=\0xdeade12d:s32 flags=\4:x32 missing=\1
 *
 * So the wanted values are taken one by one, with $params and $vars spelled out. Each becomes
 * one field for each type that it has at some site, and --missing decides about its gaps. A trace
 * records each site by itself, so there a value is always one field, and a gap shows as ?.
 */
#include "query/events/fields.h"

#include "query/events/names.h"
#include "query/events/visible.h"
#include "query/scope/tracepoints.h"
#include "schema/base/text.h"

/* Room for the fields that say what is missing: 32 bits each. */
enum {
	MOST_FIELDS = MAX_ARGUMENTS - MAX_ARGUMENTS / 32,
	MOST_PAYLOAD = MAX_PAYLOAD - MAX_ARGUMENTS / 8
};

/* One value that the event is to have. */
struct want {
	const struct argument *argument;
	const visible_vec *in_scope; /* for $params or $vars: the variables of each probe */
	uint32_t number;	     /* otherwise: its place among the definition's arguments */
};

struct builder {
	struct question *question;
	const struct definition *definition;
	const candidate_vec *candidates;
	struct event *event;
	VEC(struct want) wants;
	bool *lacks; /* for each probe: whether it has a gap */
};

static bool is_wanted(const struct builder *builder, const char *name)
{
	vec_each (want, &builder->wants)
		if (want->in_scope && text_is(want->argument->text, name))
			return true;
	vec_each (argument, &builder->definition->arguments)
		if (!argument->name && text_is(argument->text, name))
			return true;
	return false;
}

/* Wants each variable that some site can give. A parameter that is left out gets a warning. */
static void expand(struct builder *builder, enum argument_kind kind)
{
	struct question *question = builder->question;
	const struct event *event = builder->event;
	visible_vec *in_scope = arena_array(question->arena, visible_vec, event->probes.count),
		    left_out = { 0 };

	for (uint32_t i = 0; i < event->probes.count; i++) {
		in_scope[i] =
			visible_variables(question, &event->probes.at[i].site,
					  kind == ARGUMENT_PARAMS ? SET_PARAMETERS : SET_LOCALS);
		vec_each (visible, &in_scope[i]) {
			if (is_wanted(builder, visible->name))
				continue;
			if (!visible->why_not && visible->resolved->bulky && !is_traced(question))
				visible->why_not = arena_printf(
					question->arena,
					"%s is a struct or array; name it, or a member",
					visible->name);
			if (visible->why_not)
				vec_push(question->arena, &left_out, *visible);
			else
				vec_push(question->arena, &builder->wants,
					 (struct want){ visible->resolved->argument, in_scope, 0 });
		}
	}
	vec_each (visible, &left_out) {
		if (is_wanted(builder, visible->name))
			continue;
		if (kind == ARGUMENT_PARAMS)
			question_warn(question, "%s: $params leaves out %s: %s", event->point,
				      visible->name, visible->why_not);
		else
			question_note(question, "%s: $vars leaves out %s: %s", event->point,
				      visible->name, visible->why_not);
	}
}

static void expand_fields(struct builder *builder)
{
	struct question *question = builder->question;
	const struct event *event = builder->event;
	const struct site *first = &event->probes.at->site;
	visible_vec *in_scope = arena_array(question->arena, visible_vec, event->probes.count);
	string_vec names =
		first->tracepoint ? tracepoint_fields(question, first) : (string_vec){ 0 };

	vec_each (name, &names) {
		struct argument *argument = arena_new(question->arena, struct argument);
		const char *text = arena_printf(question->arena, "args.%s%s", *name,
						tracepoint_field_format(question, first, *name));

		if (!argument_parse(text, question->arena, argument, question->error))
			continue;
		argument->is_implied = true;
		for (uint32_t i = 0; i < event->probes.count; i++) {
			const struct resolved *resolved = argument_resolve(
				question, &event->probes.at[i].site, event->role, argument);

			vec_push(
				question->arena, &in_scope[i],
				(struct visible_variable){ text, "", resolved->why_not, resolved });
		}
		vec_push(question->arena, &builder->wants, (struct want){ argument, in_scope, 0 });
	}
}

/* Resolves a want at one probe. Without a value there, it sets `*why_not` and may give NULL. */
static const struct resolved *want_at(const struct builder *builder, const struct want *want,
				      uint32_t probe, const char **why_not)
{
	struct question *question = builder->question;
	const char *name = want->argument->text;

	/* A name from $params or $vars means that variable, not whatever else has it here. */
	const struct visible_variable *visible =
		want->in_scope ? visible_named(&want->in_scope[probe], name) : NULL;
	const struct resolved *resolved = visible ? visible->resolved : NULL;

	if (!want->in_scope)
		resolved = builder->candidates->at[probe].arguments[want->number];

	if (!resolved) {
		*why_not = arena_printf(question->arena, "%s is not in scope here", name);
	} else if (visible && !is_traced(question) && resolved->formatted->value.whole_bits > 64) {
		*why_not = arena_printf(question->arena, "%s is a struct or array here", name);
	} else {
		*why_not = resolved->why_not;
		question_adopt(question, &resolved->diagnostics);
	}
	return resolved;
}

static void add_field(struct builder *builder, struct field field)
{
	struct arena *arena = builder->question->arena;

	vec_push(arena, &builder->event->fields, field);
	vec_each (probe, &builder->event->probes)
		vec_push(arena, &probe->values, NULL);
}

/* Finds or adds the value's field among those of the want, which start at `first`. */
static uint32_t field_for(struct builder *builder, uint32_t first, const struct want *want,
			  const struct resolved *value)
{
	const struct question *question = builder->question;
	const struct event *event = builder->event;
	struct field field = {
		.format = value->fetch.format,
		.c_type = value->formatted->c_type,
		.argument = want->argument,
		.size = is_traced(question) ? 0 : fetch_size(value->fetch, question->indexes->word)
	};

	for (uint32_t i = first; i < event->fields.count; i++)
		if (is_traced(question) ||
		    (text_is(event->fields.at[i].c_type, field.c_type) &&
		     !format_order(event->fields.at[i].format, field.format)))
			return i;
	add_field(builder, field);
	return event->fields.count - 1;
}

static bool fits(const struct event *event)
{
	uint64_t payload = 0;

	vec_each (field, &event->fields)
		payload += field->size;
	return event->fields.count <= (event->probes.count > 1 ? MOST_FIELDS : MAX_ARGUMENTS) &&
	       payload <= (event->probes.count > 1 ? MOST_PAYLOAD : MAX_PAYLOAD);
}

/* A variable of $params or $vars makes way; an argument that the user named cannot. */
static bool leave_out(struct builder *builder, const struct want *want, uint32_t first)
{
	struct question *question = builder->question;
	struct event *event = builder->event;

	if (!want->in_scope)
		return fail(
			question->error, ERROR_LIMIT,
			"%s: with %s the event passes the kernel's %d fields or %d bytes; use two events",
			event->point, want->argument->text, MAX_ARGUMENTS, MAX_PAYLOAD);
	question_warn(question, "%s: %s is left out, as the kernel takes only %d fields",
		      event->point, want->argument->text, MAX_ARGUMENTS);
	event->fields.count = first;
	vec_each (probe, &event->probes)
		probe->values.count = first;
	return true;
}

static bool report_gaps(struct builder *builder, const struct want *want, uint32_t lacking,
			const char *reason)
{
	struct question *question = builder->question;
	const struct event *event = builder->event;
	const char *what =
		arena_printf(question->arena, "%s: %s is missing at %u of %u site%s (%s)",
			     event->point, want->argument->text, lacking, event->probes.count,
			     plural(event->probes.count), reason);

	if (question->options.missing == MISSING_ERROR)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "%s; leave it out, or use --missing=fill or --missing=skip", what);
	if (question->options.missing == MISSING_SKIP)
		question_warn(question, "%s; those sites are skipped, and their hits missed", what);
	else
		question_warn(question, "%s; %s", what,
			      is_traced(question) ? "those hits show ?"
						  : "the field missing marks those hits");
	return true;
}

static bool add_want(struct builder *builder, const struct want *want)
{
	struct question *question = builder->question;
	struct event *event = builder->event;
	uint32_t first = event->fields.count, lacking = 0;
	const char *reason = NULL, *why_not;

	for (uint32_t i = 0; i < event->probes.count; i++) {
		struct probe *probe = &event->probes.at[i];
		const struct resolved *value = want_at(builder, want, i, &why_not);

		if (!why_not) {
			uint32_t field = field_for(builder, first, want, value);

			probe->values.at[field] = value;
			continue;
		}
		question_note(question, "%s: %s", site_name(question, &probe->site), why_not);
		if (!lacking++)
			reason = arena_join(
				question->arena, why_not,
				want->in_scope ? ""
					       : resolved_if_traced(question, &probe->site, value));
		builder->lacks[i] = true;
	}

	/* No site here has the value, but another function of the glob does. */
	if (event->fields.count == first)
		add_field(builder, (struct field){ .format = { .kind = FORMAT_HEX, .bits = 32 },
						   .c_type = "",
						   .argument = want->argument,
						   .size = 4 });
	if (!fits(event))
		return leave_out(builder, want, first);
	if (event->fields.count > first + 1)
		question_warn(
			question,
			"%s: %s has %u different types at its sites, and a field for each; the field missing marks the unused ones",
			event->point, want->argument->text, event->fields.count - first);
	return !lacking || report_gaps(builder, want, lacking, reason);
}

static bool settle_gaps(struct builder *builder)
{
	struct question *question = builder->question;
	struct event *event = builder->event;
	uint32_t kept = 0;

	vec_each (probe, &event->probes) {
		if (builder->lacks[probe - event->probes.at] &&
		    question->options.missing == MISSING_SKIP)
			continue;
		vec_each (value, &probe->values)
			event->has_gaps |= !*value && !is_traced(question);
		event->has_unsure |= probe->site.unsure && !is_traced(question);
		event->probes.at[kept++] = *probe;
	}
	event->probes.count = kept;
	if ((event->has_unsure && event->fields.count >= MOST_FIELDS) ||
	    (event->has_gaps && event->fields.count > MOST_FIELDS))
		return fail(question->error, ERROR_LIMIT,
			    "%s: no room for the field %s among the kernel's %d; use two events",
			    event->point, event->has_unsure ? UNSURE_FIELD : "missing",
			    MAX_ARGUMENTS);
	return true;
}

bool fields_assemble(struct question *question, const struct definition *definition,
		     const candidate_vec *candidates, struct event *event)
{
	struct builder builder = { .question = question,
				   .definition = definition,
				   .candidates = candidates,
				   .event = event,
				   .lacks = arena_array(question->arena, bool, candidates->count) };

	vec_each (candidate, candidates)
		vec_push(question->arena, &event->probes, candidate->probe);
	vec_each (argument, &definition->arguments) {
		if (argument->kind == ARGUMENT_FIELDS)
			expand_fields(&builder);
		else if (argument->kind != ARGUMENT_VALUE)
			expand(&builder, argument->kind);
		else
			vec_push(question->arena, &builder.wants,
				 (struct want){ argument, NULL,
						(uint32_t)(argument - definition->arguments.at) });
	}
	vec_each (want, &builder.wants)
		if (!add_want(&builder, want))
			return false;
	return settle_gaps(&builder) && fields_name(question, event);
}
