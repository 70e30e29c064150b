#include "query/resolve/availability.h"

#include <inttypes.h>

#include "query/resolve/address.h"
#include "query/resolve/lines.h"
#include "query/resolve/reading.h"
#include "schema/base/text.h"

bool argument_try(struct query *query, const struct site *site, const struct argument *argument,
		  struct fetch *fetch)
{
	return (query->options->traced ? reading_try : fetch_argument)(query, site, argument,
								       fetch);
}

/* Tries an argument without leaving its warnings or error behind. */
static const char *try_fetch(struct query *query, const struct site *site,
			     const struct argument *argument, struct fetch *fetch)
{
	struct query trial = *query;
	struct error error;

	trial.error = &error;
	trial.warnings = trial.notes = (string_vec){ 0 };
	trial.involved = (module_vec){ 0 };
	return argument_try(&trial, site, argument, fetch)
		       ? NULL
		       : arena_strdup(query->arena, error.message);
}

const char *argument_if_traced(struct query *query, const struct site *site,
			       const struct argument *argument)
{
	struct query_options options = *query->options;
	struct query traced = *query;
	struct fetch fetch;

	options.traced = true;
	traced.options = &options;
	return query->options->traced || try_fetch(&traced, site, argument, &fetch)
		       ? ""
		       : "; --trace can show it";
}

static const char *try_variable(struct query *query, const struct site *site, const char *name,
				struct fetch *fetch)
{
	return try_fetch(query, site, &(struct argument){ .text = name, .base = name }, fetch);
}

offer_vec site_offers(struct query *query, const struct site *site, enum variable_set set)
{
	string_vec names = variable_names(query, site, set);
	offer_vec offers = { 0 };

	vec_each (name, &names) {
		struct offer offer = { .name = *name };
		struct located located;
		bool local = variable_find_local(query, site, *name, &located);

		/* A local may hide a global, or another local a parameter. */
		if (set == SET_GLOBALS
			    ? local || !variable_find(query, site, *name, &located)
			    : !local || (set == SET_PARAMETERS &&
					 !(located.variable->flags & VARIABLE_PARAMETER)))
			continue;
		offer.c_type = type_spelling(query, located.typed);
		offer.why_not = try_variable(query, site, *name, &offer.fetch);
		vec_push(query->arena, &offers, offer);
	}
	return offers;
}

/* Every address at which the answer for a variable can change. */
static u64_vec turning_points(struct query *query, const struct body *body)
{
	u64_vec addresses = { 0 };

	vec_each (row, &body->rows)
		vec_push(query->arena, &addresses, row->address);
	vec_each (rule, &body->frame_rules)
		vec_push(query->arena, &addresses, rule->address);
	vec_each (scope, &body->scopes) {
		vec_each (range, &scope->ranges) {
			vec_push(query->arena, &addresses, range->start);
			vec_push(query->arena, &addresses, range->end);
		}
	}
	vec_each (binding, &body->bindings) {
		vec_each (location, &binding->locations) {
			vec_push(query->arena, &addresses, location->start.address);
			vec_push(query->arena, &addresses, location->end.address);
		}
	}
	vec_push(query->arena, &addresses, body->scopes.at->entries.at->address + 1);
	u64s_sort_unique(&addresses);
	return addresses;
}

range_vec variable_ranges(struct query *query, const struct site *site, const char *name,
			  const char **c_type)
{
	u64_vec addresses = turning_points(query, site->body);
	range_vec ranges = { 0 };

	for (uint32_t i = 0; i + 1 < addresses.count; i++) {
		if (!scope_holds(&site->body->scopes.at[site->scope], addresses.at[i]))
			continue;

		struct site there = site_in_body(site->module, site->body, addresses.at[i]);
		struct located located;
		struct fetch fetch;

		if (scope_call(site->body, there.scope) != scope_call(site->body, site->scope) ||
		    !variable_find_local(query, &there, name, &located) ||
		    try_variable(query, &there, name, &fetch))
			continue;
		if (!*c_type)
			*c_type = fetch.c_type;
		if (ranges.count && vec_last(&ranges)->end == addresses.at[i] &&
		    store_label(site->module, addresses.at[i]) ==
			    store_label(site->module, addresses.at[i] - 1))
			vec_last(&ranges)->end = addresses.at[i + 1];
		else
			vec_push(query->arena, &ranges,
				 (struct range){ addresses.at[i], addresses.at[i + 1] });
	}
	return ranges;
}

const char *argument_elsewhere(struct query *query, const struct site *site,
			       const struct argument *argument)
{
	const struct function *function = site_function(site);

	if (!function->line || argument->kind != ARGUMENT_VARIABLE)
		return "";

	uint64_t number = site->body->scopes.at[site->scope].function;
	struct named_function named = { .name = function->name, .functions = { &number, 1, 1 } };
	struct line_scope scope = { .module = site->module,
				    .file = function->file,
				    .base = function->line,
				    .function = &named };
	string_vec places = { 0 };
	site_vec sites = { 0 };
	u64_vec lines = { 0 };
	struct fetch fetch;

	line_sites_in_body(query, &scope, site->body, function->line, UINT32_MAX, &sites);
	vec_each (there, &sites)
		if (!address_refusal(there->module, there->at.address) &&
		    !try_fetch(query, there, argument, &fetch))
			vec_push(query->arena, &lines, there->line - function->line);
	u64s_sort_unique(&lines);
	vec_each (line, &lines)
		vec_push(query->arena, &places,
			 arena_printf(query->arena, "%s:%" PRIu64, function->name, *line));
	return places.count ? arena_printf(query->arena, "; it can be fetched at %s",
					   strings_join(query->arena, &places, ", ", 5))
			    : "";
}
