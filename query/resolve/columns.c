#include "query/resolve/columns.h"

#include "query/resolve/availability.h"
#include "schema/base/text.h"

/* Room for the fields that say what is missing: 32 bits each. */
enum {
	MOST_COLUMNS = MAX_ARGUMENTS - MAX_ARGUMENTS / 32,
	MOST_PAYLOAD = MAX_PAYLOAD - MAX_ARGUMENTS / 8
};

/* At how many sites' functions to look for a line that has a missing argument. */
enum { SITES_SEARCHED = 8 };

/* One value that the event is to have: an argument, or a variable of $params or $vars. */
struct want {
	struct argument argument;
	enum argument_kind origin;
};

struct builder {
	struct query *query;
	struct event *event;
	VEC(struct want) wants;
};

static bool is_expansion(enum argument_kind kind)
{
	return kind == ARGUMENT_PARAMS || kind == ARGUMENT_VARS;
}

/* Why one site cannot give an argument, in the order of how much that tells. */
enum lack { LACKS_VARIABLE, LACKS_VALUE, LACKS_SENSE };

static enum lack lack_at(struct query *query, const struct site *site,
			 const struct argument *argument, enum error_code code)
{
	struct located located;

	if (code == ERROR_UNAVAILABLE && site->module)
		return LACKS_VALUE;
	if (code == ERROR_NOT_FOUND && argument->kind == ARGUMENT_VARIABLE &&
	    !variable_find(query, site, argument->base, &located))
		return LACKS_VARIABLE;
	return LACKS_SENSE;
}

static bool check_argument(struct query *query, const struct argument *argument,
			   const site_vec *sites)
{
	const struct site *witness = sites->at;
	enum lack worst = LACKS_VARIABLE;
	struct error said = { 0 };
	const char *elsewhere = "", *if_traced = "";
	struct fetch fetch;

	vec_each (site, sites) {
		if (argument_try(query, site, argument, &fetch))
			return true;

		struct error error = *query->error;
		enum lack lack = lack_at(query, site, argument, error.code);

		if (site == sites->at || lack > worst) {
			witness = site;
			worst = lack;
			said = error;
		}
	}
	if (worst == LACKS_SENSE)
		return fail(query->error, said.code, "%s", said.message);
	if (worst == LACKS_VARIABLE)
		return fail(query->error, said.code, "%s at %s%s", said.message,
			    *site_function(witness)->name ? site_function(witness)->name
							  : witness->function,
			    variable_suggestions(query, witness, argument->base));
	for (uint32_t i = 0; i < sites->count && i < SITES_SEARCHED && !*elsewhere; i++)
		elsewhere = argument_elsewhere(query, &sites->at[i], argument);
	for (uint32_t i = 0; i < sites->count && !*if_traced; i++)
		if_traced = argument_if_traced(query, &sites->at[i], argument);
	return fail(query->error, said.code, "cannot fetch %s at %s%s: %s%s%s", argument->text,
		    site_name(query, witness), sites->count == 1 ? "" : " or any other site",
		    said.message, if_traced, elsewhere);
}

bool arguments_check(struct query *query, const struct definition *definition,
		     const site_vec *sites)
{
	vec_each (argument, &definition->arguments) {
		if (is_expansion(argument->kind) && !sites->at->module)
			return fail(query->error, ERROR_NO_INDEX,
				    "%s needs an index; make one with probedex-index",
				    argument->base);
		if (!is_expansion(argument->kind) && !check_argument(query, argument, sites))
			return false;
	}
	return true;
}

static bool is_wanted(const struct builder *builder, const struct definition *definition,
		      const char *name)
{
	vec_each (want, &builder->wants)
		if (is_expansion(want->origin) && text_is(want->argument.base, name))
			return true;
	vec_each (argument, &definition->arguments)
		if (!argument->name && text_is(argument->text, name))
			return true;
	return false;
}

/* What any site can give as one number. The rest is left out: aloud for parameters. */
static void expand(struct builder *builder, const struct definition *definition,
		   enum argument_kind kind)
{
	struct query *query = builder->query;
	offer_vec left_out = { 0 };

	vec_each (probe, &builder->event->probes) {
		offer_vec offers = site_offers(
			query, &probe->site, kind == ARGUMENT_PARAMS ? SET_PARAMETERS : SET_LOCALS);

		vec_each (offer, &offers) {
			if (is_wanted(builder, definition, offer->name))
				continue;
			if (!offer->why_not && offer->fetch.bulky && !query->options->traced)
				offer->why_not = arena_printf(
					query->arena,
					"%s is a struct or array; name it, or a member",
					offer->name);
			if (offer->why_not)
				vec_push(query->arena, &left_out, *offer);
			else
				vec_push(
					query->arena, &builder->wants,
					(struct want){ { .text = offer->name, .base = offer->name },
						       kind });
		}
	}
	vec_each (offer, &left_out) {
		if (is_wanted(builder, definition, offer->name))
			continue;
		if (kind == ARGUMENT_PARAMS)
			query_warn(query, "%s: $params leaves out %s: %s", builder->event->point,
				   offer->name, offer->why_not);
		else
			query_note(query, "%s: $vars leaves out %s: %s", builder->event->point,
				   offer->name, offer->why_not);
	}
}

/* A name from $params or $vars means that variable, not whatever else has it at another site. */
static bool fetch_want(struct query *query, const struct site *site, const struct want *want,
		       struct fetch *fetch)
{
	struct located located;

	if (!is_expansion(want->origin))
		return argument_try(query, site, &want->argument, fetch);
	if (!variable_find_local(query, site, want->argument.base, &located) ||
	    (want->origin == ARGUMENT_PARAMS && !(located.variable->flags & VARIABLE_PARAMETER)))
		return fail(query->error, ERROR_UNAVAILABLE, "%s is not in scope here",
			    want->argument.base);

	uint64_t size = type_shape(query, located.typed).size;

	if (size > sizeof(uint64_t) && !query->options->traced)
		return fail(query->error, ERROR_UNAVAILABLE, "%s is a struct or array here",
			    want->argument.base);
	return argument_try(query, site, &want->argument, fetch);
}

static bool is_same_type(const struct column *column, const struct fetch *fetch)
{
	return text_is(column->c_type, fetch->c_type) &&
	       text_is(column->type ? column->type : "", fetch->type ? fetch->type : "");
}

/* A want has a column for each type that it has at some site, unless each site is traced by itself.
 */
static uint32_t column_for(struct builder *builder, uint32_t first, uint32_t want,
			   const struct fetch *fetch)
{
	struct event *event = builder->event;
	uint32_t i = first;

	while (i < event->columns.count && !builder->query->options->traced &&
	       !is_same_type(&event->columns.at[i], fetch))
		i++;
	if (i == event->columns.count)
		vec_push(builder->query->arena, &event->columns,
			 (struct column){ .type = fetch->type,
					  .c_type = fetch->c_type,
					  .size = fetch->size,
					  .want = want,
					  .argument = &builder->wants.at[want].argument,
					  .bulky = fetch->bulky });
	return i;
}

static bool fits(const struct event *event)
{
	uint64_t payload = 0;

	vec_each (column, &event->columns)
		payload += column->size;
	return event->columns.count <= (event->probes.count > 1 ? MOST_COLUMNS : MAX_ARGUMENTS) &&
	       payload <= (event->probes.count > 1 ? MOST_PAYLOAD : MAX_PAYLOAD);
}

static bool report_gaps(struct builder *builder, const struct want *want, uint32_t lacking,
			const char *reason)
{
	struct query *query = builder->query;
	const struct event *event = builder->event;
	const char *what = arena_printf(query->arena, "%s: %s is missing at %u of %u site%s (%s)",
					event->point, want->argument.text, lacking,
					event->probes.count, plural(event->probes.count), reason);

	if (query->options->missing == MISSING_ERROR)
		return fail(query->error, ERROR_UNAVAILABLE,
			    "%s; leave it out, or use --missing=fill or --missing=skip", what);
	query_warn(query, "%s; %s", what,
		   query->options->missing == MISSING_SKIP
			   ? "those sites are skipped, and their hits missed"
		   : query->options->traced ? "those hits show ?"
					    : "the field missing marks those hits");
	return true;
}

/* `lacks` gets a mark for each probe without a value. */
static bool resolve_want(struct builder *builder, uint32_t number, bool *lacks)
{
	struct query *query = builder->query;
	struct event *event = builder->event;
	const struct want *want = &builder->wants.at[number];
	uint32_t first = event->columns.count, lacking = 0;
	const char *reason = NULL;
	struct fetch fetch;

	vec_each (probe, &event->probes) {
		if (fetch_want(query, &probe->site, want, &fetch)) {
			uint32_t column = column_for(builder, first, number, &fetch);

			if (column < MAX_ARGUMENTS)
				probe->fetches[column] = fetch.text;
			continue;
		}
		query_note(query, "%s: %s", site_name(query, &probe->site), query->error->message);
		if (!lacking++)
			reason = arena_printf(
				query->arena, "%s%s", query->error->message,
				is_expansion(want->origin)
					? ""
					: argument_if_traced(query, &probe->site, &want->argument));
		lacks[probe - event->probes.at] = true;
	}

	/* Another function of the glob has it. */
	if (event->columns.count == first)
		column_for(builder, first, number,
			   &(struct fetch){ .type = "x32", .c_type = "", .size = 4 });
	if (!fits(event) && !is_expansion(want->origin))
		return fail(query->error, ERROR_LIMIT,
			    "%s: with %s the event passes the kernel's %d fields or %d bytes; use "
			    "two events",
			    event->point, want->argument.text, MAX_ARGUMENTS, MAX_PAYLOAD);
	if (!fits(event)) {
		query_warn(query, "%s: %s is left out, as the kernel takes only %d fields",
			   event->point, want->argument.text, MAX_ARGUMENTS);
		event->columns.count = first;
		vec_each (probe, &event->probes)
			memset(probe->fetches + first, 0,
			       (MAX_ARGUMENTS - first) * sizeof(*probe->fetches));
		return true;
	}
	if (event->columns.count > first + 1)
		query_warn(query,
			   "%s: %s has %u different types at its sites, and a field for each; the "
			   "field missing marks the unused ones",
			   event->point, want->argument.text, event->columns.count - first);
	return !lacking || report_gaps(builder, want, lacking, reason);
}

static bool is_reserved(const char *name)
{
	static const char *const reserved[] = { "common_type",		"common_flags",
						"common_preempt_count", "common_pid",
						"common_tgid",		"__probe_ip",
						"__probe_ret_ip",	"__probe_func" };

	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		if (text_is(name, reserved[i]))
			return true;
	return false;
}

static bool is_taken(const struct event *event, const char *name)
{
	if (is_reserved(name) ||
	    (event->has_gaps &&
	     (text_is(name, "missing") ||
	      (starts_with(name, "missing") && strlen(name) == 8 && strchr("123", name[7])))))
		return true;
	vec_each (column, &event->columns)
		if (column->name && text_is(column->name, name))
			return true;
	return false;
}

/* After its last member; or its variable, with the type if it was given one. */
static const char *natural_name(struct arena *arena, const struct argument *argument,
				uint32_t position, bool traced)
{
	const char *name = argument->kind == ARGUMENT_VARIABLE ? argument->base : NULL;

	if (traced && (argument->kind == ARGUMENT_RETVAL || text_is(argument->text, "$comm")))
		name = argument->base + 1;

	vec_each (step, &argument->steps)
		if (step->kind == STEP_MEMBER || step->kind == STEP_ARROW)
			name = step->name;
	if (name && !argument->steps.count && argument->format.name && !traced)
		name = arena_printf(arena, "%s_%.*s", name,
				    (int)identifier_length(argument->format.name),
				    argument->format.name);

	/* A name from the index may be anything. */
	if (!name || !identifier_length(name))
		return arena_printf(arena, "arg%u", position + 1);
	return arena_strndup(arena, name,
			     identifier_length(name) < MAX_ARGUMENT_NAME ? identifier_length(name)
									 : MAX_ARGUMENT_NAME);
}

static bool name_columns(struct builder *builder)
{
	struct arena *arena = builder->query->arena;
	struct event *event = builder->event;

	vec_each (column, &event->columns) {
		const char *given = column->argument->name;

		if (!given || (column != event->columns.at && column[-1].want == column->want))
			continue;
		if (is_taken(event, given))
			return fail(builder->query->error, ERROR_EXISTS,
				    "the argument name %s is %s; choose another", given,
				    is_reserved(given) ? "the kernel's own" : "used twice");
		column->name = given;
	}
	vec_each (column, &event->columns) {
		const struct argument *argument = column->argument;
		uint32_t position = (uint32_t)(column - event->columns.at);

		if (column->name)
			continue;

		const char *stem = argument->name ? argument->name
						  : natural_name(arena, argument, position,
								 builder->query->options->traced),
			   *name = stem;

		for (unsigned number = 1; is_taken(event, name); number++)
			name = name_numbered(arena, stem, number, MAX_ARGUMENT_NAME);
		column->name = name;
		column->unnamed =
			argument->atom && !argument->name && name == stem && !argument->steps.count;
	}
	return true;
}

bool columns_resolve(struct query *query, const struct definition *definition, struct event *event)
{
	struct builder builder = { .query = query, .event = event };
	bool *lacks = arena_array(query->arena, bool, event->probes.count);
	uint32_t kept = 0;

	vec_each (argument, &definition->arguments) {
		if (is_expansion(argument->kind))
			expand(&builder, definition, argument->kind);
		else
			vec_push(query->arena, &builder.wants,
				 (struct want){ *argument, argument->kind });
	}
	vec_each (probe, &event->probes)
		probe->fetches = arena_array(query->arena, const char *,
					     builder.wants.count ? MAX_ARGUMENTS : 0);
	for (uint32_t i = 0; i < builder.wants.count; i++)
		if (!resolve_want(&builder, i, lacks))
			return false;

	vec_each (probe, &event->probes) {
		if (lacks[probe - event->probes.at] && query->options->missing == MISSING_SKIP)
			continue;
		for (uint32_t i = 0; i < event->columns.count; i++)
			event->has_gaps |= !probe->fetches[i] && !query->options->traced;
		event->probes.at[kept++] = *probe;
	}
	event->probes.count = kept;
	if (event->has_gaps && event->columns.count > MOST_COLUMNS)
		return fail(
			query->error, ERROR_LIMIT,
			"%s: no room for the field missing among the kernel's %d; use two events",
			event->point, MAX_ARGUMENTS);
	return name_columns(&builder);
}
