/* The functions that give sites: resolving, listing variables, and adding. And deleting. */
#include "query/discovery/stand_in.h"
#include "query/events/visible.h"
#include "query/kprobe/anchors.h"
#include "query/library/handle.h"
#include "query/sites/points.h"
#include "query/target/checks.h"
#include "query/target/unindexed.h"
#include "query/tracefs/change.h"
#include "query/tracefs/claim.h"
#include "schema/base/text.h"

typedef VEC(const struct probedex_site *) site_list;
typedef VEC(const struct probedex_value *) value_list;

static struct probedex_site *export_site(struct arena *arena, const struct site *own,
					 const struct position *position, struct symbolic anchor,
					 value_list *values, site_list *sites)
{
	struct probedex_site *site = arena_alloc(arena, sizeof(*site));

	*site = (struct probedex_site){ .position = export_position(arena, position),
					.attach_symbol = anchor.symbol ? anchor.symbol : "",
					.attach_offset = anchor.offset,
					.is_return = own->on_return,
					.is_unsure = own->unsure,
					.values = list_of(arena, values),
					.group = "",
					.event = "",
					.line = "" };
	vec_push(arena, sites, site);
	return site;
}

static struct probedex_value *export_field(struct question *question, const struct probe *probe,
					   const struct field *field,
					   const struct resolved *resolved)
{
	struct probedex_value *value = export_value(question, field->name, field->c_type, resolved);

	if (resolved)
		return value;
	value->why_not =
		argument_resolve(question, &probe->site, ROLE_HIT, field->argument)->why_not;
	if (!value->why_not)
		value->why_not = arena_printf(question->arena, "%s is something else here",
					      field->argument->text);
	return value;
}

static void export_events(struct call_of_library *call, const event_vec *events)
{
	struct question *question = call->question;
	site_list sites = { 0 };

	vec_each (event, events) {
		vec_each (probe, &event->probes) {
			struct position position = probe_position(question, probe);
			value_list values = { 0 };

			vec_each (field, &event->fields)
				vec_push(question->arena, &values,
					 export_field(question, probe, field,
						      probe->values.at[field - event->fields.at]));

			struct probedex_site *site =
				export_site(question->arena, &probe->site, &position,
					    probe->place.anchor, &values, &sites);

			site->group = event->group;
			site->event = event->name;
			site->line = event_line_text(question->arena, event, probe);
		}
	}
	call->result = (const void *)list_of(question->arena, &sites);
}

static bool define(struct call_of_library *call, const char *text, event_vec *events)
{
	struct question *question = call->question;
	struct definition *definition = arena_new(question->arena, struct definition);

	return definition_parse(text, question->arena, definition, question->error) &&
	       events_define_for(question->indexes->kernel, question, definition, events);
}

static bool resolve(struct call_of_library *call)
{
	event_vec events = { 0 };

	if (!define(call, call->text, &events) ||
	    !events_claim_names(call->question, NULL, call->options.flags & PROBEDEX_FORCE,
				&events))
		return false;
	export_events(call, &events);
	return true;
}

static void export_variables(struct question *question, const struct site *site, site_list *sites)
{
	visible_vec in_scope = visible_variables(question, site, SET_LOCALS);
	visible_vec of_call = visible_of_call(question, site);
	string_vec parameters = variable_names(question, site, SET_PARAMETERS);
	struct position position = position_of_site(question, site);
	struct place place = site_place(question, site);
	value_list values = { 0 };

	vec_each (visible, &of_call)
		vec_push(question->arena, &in_scope, *visible);
	vec_each (visible, &in_scope) {
		struct probedex_value *value =
			export_value(question, visible->name, visible->c_type,
				     visible->why_not ? NULL : visible->resolved);

		value->why_not = visible->why_not;
		vec_each (parameter, &parameters)
			value->is_parameter |= text_is(*parameter, visible->name);
		vec_push(question->arena, &values, value);
	}
	export_site(question->arena, site, &position, place.anchor, &values, sites);
}

static bool list_variables(struct call_of_library *call)
{
	struct question *question = call->question;
	struct definition definition;
	site_list exported = { 0 };
	site_vec sites;

	if (!definition_parse(call->text, question->arena, &definition, question->error))
		return false;
	if (definition.arguments.count || definition.filter)
		return fail(question->error, ERROR_USAGE, "give a point without arguments");
	if (!point_sites(question, &definition.point, FOR_LISTING, &sites))
		return false;
	if (sites.at->tracepoint)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "%s is a tracepoint, which takes no kprobe", sites.at->tracepoint);
	vec_each (site, &sites)
		export_variables(question, site, &exported);
	call->result = (const void *)list_of(question->arena, &exported);
	return true;
}

static void keep_failure(void *question, const struct error *error)
{
	question_warn((struct question *)question, "%s", error->message);
}

/* What the kernel tells in place of its index may change, so it holds for this call alone. */
static const struct kernel *kernel_for_change(struct call_of_library *call)
{
	struct probedex *handle = call->handle;
	struct arena *arena = call->question->arena;

	if (call->text || indexes_vmlinux(&handle->indexes))
		return &handle->kernel;

	struct kernel *kernel = arena_copy(arena, &handle->kernel, sizeof(*kernel));
	struct indexes *indexes = arena_copy(arena, &handle->indexes, sizeof(*indexes));

	indexes->kernel = kernel;
	kernel_stand_in(kernel, true, indexes, arena);
	call->question->indexes = indexes;
	return kernel;
}

static bool change_kernel(struct call_of_library *call)
{
	struct question *question = call->question;
	struct change change = { .kernel = kernel_for_change(call),
				 .max_memory = call->options.max_memory,
				 .question = question,
				 .force = call->options.flags & PROBEDEX_FORCE,
				 .deletes_all_or_none = true,
				 .file = KPROBE_EVENTS_CLOSED };
	DEFER(change_end, &change);

	if (call->text)
		vec_push(question->arena, &change.deletions, call->text);
	else if (!call->texts || !*call->texts)
		return fail(question->error, ERROR_USAGE, "give at least one definition");
	else if (!check_vmlinux(change.kernel, question))
		return false;
	for (const char *const *text = call->texts; text && *text; text++)
		if (!define(call, *text, &change.events))
			return false;
	if (!change_prepare(&change) ||
	    !events_claim_names(question, &change.file, change.force, &change.events))
		return false;

	/* Once the events are in the kernel, running out of memory could not be undone. */
	export_events(call, &change.events);
	return question_intact(question) &&
	       change_commit(&change, &(struct change_observer){ .failed = keep_failure,
								 .context = question });
}

enum probedex_status probedex_resolve(struct probedex *handle, const char *definition,
				      const struct probedex_options *options,
				      const struct probedex_site *const **sites)
{
	return library_call(&(struct call_of_library){ handle, options, resolve, (void *)sites,
						       .text = definition ? definition : "" });
}

enum probedex_status probedex_variables(struct probedex *handle, const char *point,
					const struct probedex_options *options,
					const struct probedex_site *const **sites)
{
	return library_call(&(struct call_of_library){ handle, options, list_variables,
						       (void *)sites, .text = point ? point : "" });
}

enum probedex_status probedex_add(struct probedex *handle, const char *const *definitions,
				  const struct probedex_options *options,
				  const struct probedex_site *const **sites)
{
	return library_call(&(struct call_of_library){ handle, options, change_kernel,
						       (void *)sites, .is_live = true,
						       .texts = definitions });
}

enum probedex_status probedex_delete(struct probedex *handle, const char *pattern)
{
	return library_call(&(struct call_of_library){ handle, NULL, change_kernel, NULL,
						       .is_live = true,
						       .text = pattern ? pattern : "" });
}
