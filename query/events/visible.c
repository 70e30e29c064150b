#include "query/events/visible.h"

#include "query/scope/tracepoints.h"
#include <inttypes.h>

#include "query/sites/lines.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

visible_vec visible_variables(struct question *question, const struct site *site,
			      enum variable_set set)
{
	string_vec names = variable_names(question, site, set);
	visible_vec in_scope = { 0 };

	vec_each (name, &names) {
		struct found_variable found;
		bool local = variable_find_local(question, site, *name, &found);

		/* A local may hide a global, or another local a parameter. */
		if (set == SET_GLOBALS && (local || !variable_find(question, site, *name, &found)))
			continue;
		if (set != SET_GLOBALS && !local)
			continue;
		if (set == SET_PARAMETERS && !(found.variable->flags & VARIABLE_PARAMETER))
			continue;

		const struct resolved *resolved = variable_resolve(question, site, &found);

		vec_push(question->arena, &in_scope,
			 (struct visible_variable){ *name, resolved->formatted->c_type,
						    resolved->why_not, resolved });
	}
	return in_scope;
}

visible_vec visible_of_call(struct question *question, const struct site *site)
{
	string_vec names = { 0 };
	visible_vec visible = { 0 };

	if (site_is_after_call(site)) {
		vec_push(question->arena, &names, "$retval");
	} else if (site->call && site->call->entry.module) {
		names = variable_names(question, &site->call->entry, SET_PARAMETERS);
		vec_each (name, &names)
			*name = arena_join(question->arena, "$call.", *name);
	} else if (site->tracepoint) {
		string_vec fields = tracepoint_fields(question, site);

		vec_each (field, &fields)
			if (tracepoint_hides_field(question, site, *field))
				vec_push(question->arena, &names,
					 arena_join(question->arena, "args.", *field));
	}
	vec_each (name, &names) {
		struct argument *argument = arena_new(question->arena, struct argument);

		if (!argument_parse(*name, question->arena, argument, question->error))
			continue;

		const struct resolved *resolved =
			argument_resolve(question, site, ROLE_HIT, argument);

		vec_push(question->arena, &visible,
			 (struct visible_variable){
				 *name, resolved->formatted ? resolved->formatted->c_type : "",
				 resolved->why_not, resolved });
	}
	return visible;
}

const struct visible_variable *visible_named(const visible_vec *in_scope, const char *name)
{
	vec_each (visible, in_scope)
		if (text_is(visible->name, name))
			return visible;
	return NULL;
}

/* Every address at which the answer for a variable can change. */
static u64_vec turning_points(struct question *question, const struct body *body)
{
	u64_vec addresses = { 0 };

	vec_each (row, &body->rows)
		vec_push(question->arena, &addresses, row->address);
	vec_each (rule, &body->frame_rules)
		vec_push(question->arena, &addresses, rule->address);
	vec_each (scope, &body->scopes) {
		vec_each (range, &scope->ranges) {
			vec_push(question->arena, &addresses, range->start);
			vec_push(question->arena, &addresses, range->end);
		}
	}
	vec_each (binding, &body->bindings) {
		vec_each (location, &binding->locations) {
			vec_push(question->arena, &addresses, location->start.address);
			vec_push(question->arena, &addresses, location->end.address);
		}
	}
	vec_push(question->arena, &addresses, body_entry(body).address + 1);
	u64s_sort_unique(&addresses);
	return addresses;
}

range_vec variable_ranges(struct question *question, const struct site *site, const char *name,
			  const char **c_type)
{
	u64_vec addresses = turning_points(question, site->body);
	range_vec ranges = { 0 };

	for (uint32_t i = 0; i + 1 < addresses.count; i++) {
		if (!scope_holds(&site->body->scopes.at[site->scope], addresses.at[i]))
			continue;

		struct site there = site_in_body(site->module, site->body, addresses.at[i]);
		struct found_variable found;

		if (scope_call(site->body, there.scope) != scope_call(site->body, site->scope) ||
		    !variable_find_local(question, &there, name, &found))
			continue;

		const struct resolved *resolved = variable_resolve(question, &there, &found);

		if (resolved->why_not)
			continue;
		if (!*c_type)
			*c_type = resolved->formatted->c_type;
		if (ranges.count && vec_last(&ranges)->end == addresses.at[i] &&
		    store_aliases(site->module, addresses.at[i]) ==
			    store_aliases(site->module, addresses.at[i] - 1))
			vec_last(&ranges)->end = addresses.at[i + 1];
		else
			vec_push(question->arena, &ranges,
				 (struct range){ addresses.at[i], addresses.at[i + 1] });
	}
	return ranges;
}

const char *argument_elsewhere(struct question *question, const struct site *site,
			       const struct argument *argument)
{
	const struct function *function = site_function(site);

	if (!function->line || !expression_mentions(argument->expression, NULL))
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

	line_sites_in_body(question, &scope, site->body, function->line, UINT32_MAX, &sites);
	vec_each (there, &sites)
		if (!address_refusal(there->module, there->at.address) &&
		    !argument_resolve(question, there, ROLE_HIT, argument)->why_not)
			vec_push(question->arena, &lines, there->line - function->line);
	u64s_sort_unique(&lines);
	vec_each (line, &lines)
		vec_push(question->arena, &places,
			 arena_printf(question->arena, "%s:%" PRIu64, function->name, *line));
	return places.count ? arena_printf(question->arena, "; it can be fetched at %s",
					   strings_join(question->arena, &places, ", ", 5))
			    : "";
}
