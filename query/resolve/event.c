#include "query/resolve/event.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

#include "query/resolve/address.h"
#include "query/resolve/columns.h"
#include "query/resolve/fetch.h"
#include "query/resolve/points.h"
#include "schema/base/text.h"

/* What a place and a name may grow by after they were checked: a respelling, or -f's number. */
enum { LINE_SLACK = 32 };

const char *event_name_for(struct arena *arena, const struct probe_point *point,
			   const char *function)
{
	/* As with perf probe, a clone's event is named after its function. */
	char *stem = arena_printf(arena, "%s%.*s", identifier_length(function) ? "" : "_",
				  (int)strcspn(function, "."), function);
	const char *suffix = "";

	for (char *c = stem; *c; c++)
		if (!isalnum((unsigned char)*c))
			*c = '_';
	if (point->kind == POINT_RETURN)
		suffix = "__return";
	else if (point->kind == POINT_LINE && point->function && point->number)
		suffix = arena_printf(arena, "_L%" PRIu64, point->number);
	if (strlen(stem) + strlen(suffix) <= MAX_EVENT_NAME)
		return arena_join(arena, stem, suffix);

	/* The hash keeps apart long names that start alike. */
	return arena_printf(arena, "%.*s_%08" PRIx32 "%s",
			    (int)(MAX_EVENT_NAME - 9 - strlen(suffix)), stem,
			    (uint32_t)XXH3_64bits(function, strlen(function)), suffix);
}

const char *name_numbered(struct arena *arena, const char *name, unsigned number, size_t longest)
{
	const char *suffix = arena_printf(arena, "_%u", number);

	return arena_printf(arena, "%.*s%s", (int)(longest - strlen(suffix)), name, suffix);
}

static void put(struct buffer *line, const char *text)
{
	put_raw(line, text, strlen(text));
}

/* Bit N of `missing` is set if field N has no value; `missing1` goes on from field 32. */
static void put_missing(struct buffer *line, const struct event *event, const struct probe *probe)
{
	for (uint32_t first = 0; first < event->columns.count; first += 32) {
		uint32_t bits = 0;

		for (uint32_t i = first; i < event->columns.count && i < first + 32; i++)
			bits |= (uint32_t)!probe->fetches[i] << (i - first);
		put(line, arena_printf(line->arena, " missing%.0u=\\%#x:x32", first / 32, bits));
	}
}

const char *event_line(struct arena *arena, const struct event *event, const struct probe *probe)
{
	struct buffer line = { .arena = arena };

	put(&line, arena_printf(arena, "%c:%s/%s %s", event->on_return ? 'r' : 'p', event->group,
				event->name, probe->place));
	vec_each (column, &event->columns) {
		const char *fetch = probe->fetches[column - event->columns.at];

		put(&line, " ");
		if (!column->unnamed) {
			put(&line, column->name);
			put(&line, "=");
		}
		put(&line, fetch ? fetch : fetch_filler(column->type));
		if (column->type) {
			put(&line, ":");
			put(&line, column->type);
		}
	}
	if (event->has_gaps)
		put_missing(&line, event, probe);
	put_byte(&line, 0);
	return (const char *)line.at;
}

static struct event event_begin(struct query *query, const struct definition *definition,
				const char *function)
{
	struct probe_point point = definition->point;
	string_vec arguments = { 0 };

	if (point.glob && !definition->event)
		point.function = function;
	vec_each (argument, &definition->arguments)
		vec_push(query->arena, &arguments,
			 argument->name ? arena_printf(query->arena, "%s=%s", argument->name,
						       argument->text)
					: argument->text);
	return (struct event){ .group = definition->group ? definition->group : DEFAULT_GROUP,
			       .name = definition->event
					       ? definition->event
					       : event_name_for(query->arena, &point, function),
			       .point = point_text(&point, query->arena),
			       .arguments =
				       strings_join(query->arena, &arguments, " ", arguments.count),
			       .on_return = point.kind == POINT_RETURN };
}

static bool event_finish(struct query *query, const struct definition *definition,
			 struct event *event, event_vec *events)
{
	if (!columns_resolve(query, definition, event))
		return false;
	vec_each (probe, &event->probes)
		if (event->columns.count > 32 &&
		    strlen(event_line(query->arena, event, probe)) > MAX_EVENT_LINE - LINE_SLACK)
			return fail(query->error, ERROR_LIMIT,
				    "%s: its line is longer than the kernel's %d bytes; name fewer "
				    "variables, or use two events",
				    event->point, MAX_EVENT_LINE);
	if (event->probes.count)
		vec_push(query->arena, events, *event);
	return true;
}

static bool add_probe(struct query *query, struct event *event, const struct site *site)
{
	struct probe probe = { .site = *site,
			       .place = address_place(query, site->module, site->at.address,
						      site->function) };

	if (!probe.place)
		return fail(query->error, ERROR_UNPROBEABLE,
			    "%s cannot be named to the kernel: no symbol before it in its section "
			    "is unique",
			    site_name(query, site));

	/* Under one name, two aliases of a glob would be the same probe twice. */
	for (uint32_t i = 0;
	     event->probes.count && site->function != event->probes.at->site.function &&
	     i < event->probes.count;
	     i++)
		if (event->probes.at[i].site.at.address == site->at.address)
			return true;
	vec_push(query->arena, &event->probes, probe);
	return true;
}

static bool wants_variables(const struct definition *definition)
{
	vec_each (argument, &definition->arguments)
		if (argument->kind != ARGUMENT_RAW && argument->kind != ARGUMENT_RETVAL)
			return true;
	return false;
}

static bool wants_result(const struct definition *definition)
{
	vec_each (argument, &definition->arguments)
		if (argument->kind == ARGUMENT_RETVAL ||
		    (argument->kind == ARGUMENT_VARIABLE && text_is(argument->base, "retval")))
			return true;
	return false;
}

/*
 * A trace has nothing to show for a void function. An added event keeps those, with the gap
 * marked, but the kernel refuses $retval where only it knows that the function is void.
 */
static bool pass_over_resultless(struct query *query, const struct probe_point *point,
				 site_vec *sites)
{
	string_vec passed = { 0 };
	uint32_t kept = 0;

	vec_each (site, sites) {
		enum result result = site_result(query, site);

		if (result == RESULT_UNKNOWN || (result == RESULT_VOID && query->options->traced))
			vec_push(query->arena, &passed, site->function);
		else
			sites->at[kept++] = *site;
	}
	strings_sort_unique(&passed);
	if (!kept)
		return fail(query->error, ERROR_UNAVAILABLE,
			    "no function that matches %s has a result; leave out $retval",
			    point->function);
	if (passed.count)
		query_warn(query,
			   "%u function%s that match %s return void, or do not say what they "
			   "return, and are passed over: %s",
			   passed.count, plural(passed.count), point->function,
			   strings_join(query->arena, &passed, ", ", 4));
	sites->count = kept;
	return true;
}

bool events_resolve(struct query *query, const struct definition *definition, event_vec *events)
{
	const struct probe_point *point = &definition->point;
	uint32_t before = events->count;
	site_vec sites;

	if (!point_sites(query, point, wants_variables(definition) ? FOR_VALUES : FOR_HITS, &sites))
		return false;
	if (point->glob && point->kind == POINT_RETURN && query->options->live &&
	    wants_result(definition) && !pass_over_resultless(query, point, &sites))
		return false;
	if (sites.count > query->options->max_probes)
		return fail(query->error, ERROR_LIMIT,
			    "%s has %u sites, more than the limit of %u; allow them with "
			    "--max-probes=%u",
			    point_text(point, query->arena), sites.count,
			    query->options->max_probes, sites.count);
	if (!arguments_check(query, definition, &sites))
		return false;

	for (const struct site *site = sites.at, *end = sites.at + sites.count; site < end;) {
		const char *function = site->function;
		struct event event = event_begin(query, definition, function);

		for (; site < end &&
		       (!point->glob || definition->event || site->function == function);
		     site++)
			if (!add_probe(query, &event, site))
				return false;
		if (!event_finish(query, definition, &event, events))
			return false;
	}
	return events->count > before ||
	       fail(query->error, ERROR_UNAVAILABLE,
		    "no site of %s has all its arguments; use --missing=fill",
		    point_text(point, query->arena));
}

bool events_from_places(struct query *query, const struct definition *definition,
			const string_vec *places, event_vec *events)
{
	struct event event = event_begin(query, definition, definition->point.function);
	struct site site = { .function = definition->point.function, .on_return = event.on_return };

	vec_each (place, places)
		vec_push(query->arena, &event.probes,
			 (struct probe){ .site = site, .place = *place });
	return arguments_check(query, definition, &(site_vec){ &site, 1, 1 }) &&
	       event_finish(query, definition, &event, events);
}
