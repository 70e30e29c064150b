#include "query/events/define.h"

#include "query/events/fields.h"
#include "query/events/names.h"
#include "query/events/visible.h"
#include "query/kprobe/anchors.h"
#include "query/scope/tracepoints.h"
#include "query/sites/calls.h"
#include "query/sites/points.h"
#include "query/sites/tracepoints.h"
#include "schema/base/text.h"

/* What a place and a name may grow by after they were checked: a respelling, or -f's number. */
enum { LINE_SLACK = 32 };

/* At how many sites' functions to look for a line that has a missing argument. */
enum { SITES_SEARCHED = 8 };

/* Why one site cannot give an argument, in the order of how much that tells. */
enum lack { LACKS_VARIABLE, LACKS_VALUE, LACKS_SENSE };

static enum lack lack_of(const struct candidate_probe *candidate, uint32_t number)
{
	const struct resolved *resolved = candidate->arguments[number];

	if (resolved->code == ERROR_UNAVAILABLE && candidate->probe.site.module)
		return LACKS_VALUE;
	return resolved->unknown ? LACKS_VARIABLE : LACKS_SENSE;
}

static const char *advice_for_name(struct question *question, const struct site *site,
				   const char *name)
{
	if (!store_has_enumerators(site->module->store) &&
	    !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
		return "; if it is an enumerator, index the kernel again, as this index has none by name";
	return variable_suggestions(question, site, name);
}

/* Fails for an argument that no site can give, with the reason that tells the most. */
static bool refuse_argument(struct question *question, const candidate_vec *candidates,
			    uint32_t number)
{
	const struct candidate_probe *witness = candidates->at;
	const char *elsewhere = "", *if_traced = "";

	vec_each (candidate, candidates)
		if (lack_of(candidate, number) > lack_of(witness, number))
			witness = candidate;

	const struct resolved *said = witness->arguments[number];
	const struct site *site = &witness->probe.site;

	if (lack_of(witness, number) == LACKS_SENSE)
		return fail(question->error, said->code, "%s", said->why_not);
	if (lack_of(witness, number) == LACKS_VARIABLE) {
		const char *function = *site_function(site)->name && !site->tracepoint
					       ? site_function(site)->name
					       : site->function;

		return fail(question->error, said->code, "%s at %s%s", said->why_not, function,
			    advice_for_name(question, site, said->unknown));
	}
	vec_each (candidate, candidates) {
		if (!*elsewhere && candidate - candidates->at < SITES_SEARCHED)
			elsewhere = argument_elsewhere(question, &candidate->probe.site,
						       said->argument);
		if (!*if_traced)
			if_traced = resolved_if_traced(question, &candidate->probe.site,
						       candidate->arguments[number]);
	}
	return fail(question->error, said->code, "cannot fetch %s at %s%s: %s%s%s",
		    said->argument->text, site_name(question, site),
		    candidates->count == 1 ? "" : " or any other site", said->why_not, if_traced,
		    elsewhere);
}

/* Resolves each argument at each site. Fails unless some site can give it. */
static bool resolve_arguments(struct question *question, const struct definition *definition,
			      candidate_vec *candidates)
{
	vec_each (candidate, candidates)
		candidate->arguments = arena_array(question->arena, const struct resolved *,
						   definition->arguments.count);
	for (uint32_t i = 0; i < definition->arguments.count; i++) {
		const struct argument *argument = &definition->arguments.at[i];
		bool given = false;

		if (argument->kind != ARGUMENT_VALUE)
			continue;
		vec_each (candidate, candidates) {
			candidate->arguments[i] = argument_resolve(question, &candidate->probe.site,
								   definition->role, argument);
			if (!given)
				question_adopt(question, &candidate->arguments[i]->diagnostics);
			given |= !candidate->arguments[i]->why_not;
		}
		if (!given)
			return refuse_argument(question, candidates, i);
	}
	return true;
}

static struct event event_begin(struct question *question, const struct definition *definition,
				const char *function)
{
	struct probe_point point = definition->point;
	string_vec arguments = { 0 };

	if (point.glob && !definition->event)
		point.function = function;
	vec_each (argument, &definition->arguments)
		vec_push(question->arena, &arguments,
			 argument->name ? arena_printf(question->arena, "%s=%s", argument->name,
						       argument->text)
					: argument->text);
	return (struct event){
		.group = definition->group ? definition->group : DEFAULT_GROUP,
		.name = definition->event ? definition->event
					  : event_name_for(question->arena, &point, function),
		.point = point_text(&point, question->arena),
		.arguments = strings_join(question->arena, &arguments, " ", arguments.count),
		.filter = definition->filter,
		.of_glob = point.glob && !definition->event,
		.on_return = point.kind == POINT_RETURN,
		.role = definition->role
	};
}

static bool add_event(struct question *question, const struct definition *definition,
		      const candidate_vec *candidates, event_vec *events)
{
	struct event event = event_begin(question, definition, candidates->at->probe.site.function);

	if (definition->filter && !is_traced(question))
		return fail(question->error, ERROR_UNSUPPORTED,
			    "an added event has no filter; use --trace, or leave out 'if %s'",
			    definition->filter->spelling);
	if (!fields_assemble(question, definition, candidates, &event))
		return false;
	vec_each (probe, &event.probes)
		if (event.fields.count > 32 && !is_traced(question) &&
		    strlen(event_line_text(question->arena, &event, probe)) >
			    MAX_EVENT_LINE - LINE_SLACK)
			return fail(
				question->error, ERROR_LIMIT,
				"%s: its line is longer than the kernel's %d bytes; name fewer variables, or use two events",
				event.point, MAX_EVENT_LINE);
	if (event.probes.count)
		vec_push(question->arena, events, event);
	return true;
}

/* Gives a candidate its place, and adds it to those of one event. */
static bool place_candidate(struct question *question, struct candidate_probe candidate,
			    candidate_vec *placed)
{
	const struct site *site = &candidate.probe.site;

	if (!site_has_registers(site))
		candidate.probe.place.text = site->tracepoint;
	else
		candidate.probe.place = site_place(question, site);
	if (!candidate.probe.place.text)
		return fail(
			question->error, ERROR_UNPROBEABLE,
			"%s cannot be named to the kernel: no symbol before it in its section is unique",
			site_name(question, site));

	/* Under one name, two aliases of a glob would be the same probe twice. */
	if (placed->count && !site->system_call &&
	    site->function != placed->at->probe.site.function)
		vec_each (other, placed)
			if (other->probe.site.at.address == site->at.address)
				return true;
	vec_push(question->arena, placed, candidate);
	return true;
}

/* As expression_mentions(), for the arguments and the filter. $params and $vars name variables. */
static bool definition_mentions(const struct definition *definition, const char *name)
{
	vec_each (argument, &definition->arguments)
		if ((!name && argument->kind != ARGUMENT_VALUE) ||
		    expression_mentions(argument->expression, name) ||
		    expression_mentions(argument->length, name))
			return true;
	return expression_mentions(definition->filter, name);
}

bool definition_needs_types(const struct definition *definition)
{
	vec_each (argument, &definition->arguments)
		if (argument->kind != ARGUMENT_VALUE ||
		    !expression_is_kernel_form(expression_ungrouped(argument->expression)))
			return true;
	return false;
}

/*
 * A trace has nothing to show for a void function. An added event keeps those, with the gap
 * marked, but the kernel refuses $retval where only it knows that the function is void.
 */
static bool pass_over_resultless(struct question *question, const struct probe_point *point,
				 site_vec *sites)
{
	string_vec passed = { 0 };
	uint32_t kept = 0;

	vec_each (site, sites) {
		enum result result = site_result(question, site);

		if (result == RESULT_UNKNOWN || (result == RESULT_VOID && is_traced(question)))
			vec_push(question->arena, &passed, site->function);
		else
			sites->at[kept++] = *site;
	}
	strings_sort_unique(&passed);
	if (!kept)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "no function that matches %s has a result; leave out $retval",
			    point->function);
	if (passed.count)
		question_warn(
			question,
			"%u function%s that match %s return void, or do not say what they return, and are passed over: %s",
			passed.count, plural(passed.count), point->function,
			strings_join(question->arena, &passed, ", ", 4));
	sites->count = kept;
	return true;
}

/*
 * An added event that reads nothing can be probed one instruction early, where only its line's
 * paths pass. A call will not do, as the hit would come before all the time that it takes. A trace
 * keeps its sites, and tells their hits apart as it runs.
 */
static void move_to_lead_ins(struct question *question, site_vec *sites)
{
	vec_each (site, sites) {
		struct site lead_in;

		if (!site_lead_in(site, &lead_in) || site_may_call(question, &lead_in))
			continue;

		bool taken = false;

		vec_each (other, sites)
			taken |= other->module == site->module &&
				 other->at.address == lead_in.at.address;
		if (taken)
			continue;
		question_note(
			question,
			"%s is on other lines' paths too, so the instruction before it is probed",
			site_name(question, site));
		*site = lead_in;
	}
}

static void warn_of_unsure(struct question *question, const struct probe_point *point,
			   const site_vec *sites)
{
	uint32_t unsure = 0;

	vec_each (site, sites)
		if (site->unsure)
			unsure++;
	if (unsure && !is_traced(question))
		question_warn(question,
			      "%s: other lines may reach %u of %u site%s; the field " UNSURE_FIELD
			      " marks those hits",
			      point_text(point, question->arena), unsure, sites->count,
			      plural(sites->count));
}

/* An event is named after the first of its points, so that it has one name on every kernel. */
static bool choose_point(struct question *question, struct definition *definition, site_vec *sites)
{
	struct probe_point first = definition->point;

	if (!point_sites(question, &definition->point,
			 definition_mentions(definition, NULL) ? FOR_VALUES : FOR_HITS, sites))
		return false;
	if (!first.otherwise || !first.function || first.glob || definition->point.glob ||
	    definition->event || sites->at->tracepoint)
		return true;
	if (definition->point.kind == POINT_LABEL && first.kind == POINT_ENTRY && first.module)
		first = (struct probe_point){ POINT_LABEL, first.module, .inner = first.function };
	definition->event = event_name_for(question->arena, &first, first.function);
	return true;
}

static void complete_tracepoints(struct question *question, struct definition *definition,
				 site_vec *sites)
{
	site_vec given = *sites;

	if (definition->role != ROLE_HIT)
		return;
	if (!definition->arguments.count && definition->shows_fields &&
	    (definition->point.glob ? !definition->event : sites->count == 1))
		vec_push(question->arena, &definition->arguments,
			 (struct argument){ .kind = ARGUMENT_FIELDS, .text = "" });
	*sites = (site_vec){ 0 };
	vec_each (site, &given) {
		vec_push(question->arena, sites, *site);
		if (site->system_call && site->system_call->phase == SYSTEM_CALL_ENTRY &&
		    system_call_texts(question, site).count)
			system_call_late_sites(question, site, sites);
	}
}

static bool find_sites(struct question *question, struct definition *definition, site_vec *sites)
{
	const struct probe_point *point = &definition->point;

	if (!choose_point(question, definition, sites) ||
	    (point->glob && point->kind == POINT_RETURN && question->options.live &&
	     definition_mentions(definition, "retval") &&
	     !pass_over_resultless(question, point, sites)))
		return false;
	if (sites->at->tracepoint && !is_traced(question))
		return fail(
			question->error, ERROR_UNSUPPORTED,
			"%s is a tracepoint, which is an event already; use --trace to see its parameters",
			sites->at->tracepoint);
	if (question->options.backend != BACKEND_BPF &&
	    (sites->at->tracepoint || role_is_of_span(definition->role)))
		return fail(question->error, ERROR_UNSUPPORTED, "%s needs the BPF engine, but %s",
			    sites->at->tracepoint ? "a tracepoint" : "--from",
			    question->options.why_no_bpf);
	if (!is_traced(question) && !definition->arguments.count && point->kind != POINT_AFTER_CALL)
		move_to_lead_ins(question, sites);
	warn_of_unsure(question, point, sites);
	if (sites->at->tracepoint)
		complete_tracepoints(question, definition, sites);
	return sites->count <= question->options.max_probes || sites->at->system_call ||
	       fail(question->error, ERROR_LIMIT,
		    "%s has %u sites, more than the limit of %u; allow them with --max-probes=%u",
		    point_text(point, question->arena), sites->count, question->options.max_probes,
		    sites->count);
}

bool events_define(struct question *question, struct definition *definition, event_vec *events)
{
	uint32_t before = events->count;
	candidate_vec all;
	site_vec sites;

	if (!find_sites(question, definition, &sites))
		return false;

	bool by_function = definition->point.glob && !definition->event;

	vec_make(question->arena, &all, sites.count);
	for (uint32_t i = 0; i < sites.count; i++)
		all.at[i].probe.site = sites.at[i];
	if (!resolve_arguments(question, definition, &all))
		return false;
	for (uint32_t i = 0; i < all.count;) {
		const char *function = sites.at[i].function;
		candidate_vec own = { 0 };

		for (; i < all.count && (!by_function || sites.at[i].function == function); i++)
			if (!place_candidate(question, all.at[i], &own))
				return false;
		if (!add_event(question, definition, &own, events))
			return false;
	}
	return events->count > before ||
	       fail(question->error, ERROR_UNAVAILABLE,
		    "no site of %s has all its arguments; use --missing=fill",
		    point_text(&definition->point, question->arena));
}

bool events_define_at(struct question *question, const struct definition *definition,
		      const probe_vec *probes, event_vec *events)
{
	candidate_vec all = { 0 };

	vec_each (probe, probes)
		vec_push(question->arena, &all, (struct candidate_probe){ .probe = *probe });
	return resolve_arguments(question, definition, &all) &&
	       add_event(question, definition, &all, events);
}
