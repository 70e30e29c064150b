#include "query/plan/sites.h"

static struct traced_site site_of(struct question *question, const struct event *event,
				  const struct probe *probe)
{
	return (struct traced_site){ .event = event,
				     .probe = probe,
				     .position = probe_position(question, probe),
				     .arguments = probe_arguments(question->arena, event, probe) };
}

bool traced_site_has_term(const struct traced_site *site,
			  bool (*test)(const struct term *term, const void *context),
			  const void *context)
{
	vec_each (argument, &site->arguments)
		if (argument->display && display_has_term(argument->display, test, context))
			return true;
	vec_each (term, &site->carried)
		if (*term && test(*term, context))
			return true;
	if (site->condition && (test(site->condition->passes.term, context) ||
				test(site->condition->may_pass.term, context)))
		return true;
	return site->key && test(site->key, context);
}

void traced_site_attach(struct arena *arena, struct traced_site *site, enum attachment attachment)
{
	struct probe *probe = arena_copy(arena, site->probe, sizeof(*probe));

	probe->site.attachment = attachment;
	site->probe = probe;
}

bool traced_site_undecide(struct question *question, struct traced_site *site)
{
	site->condition = condition_lacking(question->arena, site->condition->spelling,
					    question->error->message);
	site->is_incomplete = true;
	return question->error->code == ERROR_UNAVAILABLE;
}

/* Why the site's filter leaves hits undecided, or NULL. */
static const char *why_undecided(const struct traced_site *site)
{
	return site->condition ? site->condition->why_lacking : NULL;
}

/* Applies --missing to an argument that cannot be recorded. The question's error is the reason. */
static bool lose(struct question *question, struct traced_site *site,
		 const struct traced_argument *argument)
{
	const char *point = site->event->point, *text = argument->argument->text;

	site->is_incomplete = true;
	site->dropped |= question->options.missing == MISSING_SKIP;
	if (question->options.missing == MISSING_ERROR)
		return fail(question->error, question->error->code,
			    "%s: %s cannot be shown: %s, or use --missing=fill", point, text,
			    question->error->message);
	if (site->dropped)
		question_warn(
			question,
			"%s: a site is skipped, and its hits missed, as %s cannot be shown: %s",
			point, text, question->error->message);
	else
		question_warn(question, "%s: %s shows as ?: %s", point, text,
			      question->error->message);
	return true;
}

static bool lacks_items(const struct display *display, const struct display *copy)
{
	for (uint32_t i = 0; i < copy->items.count && i < display->items.count; i++)
		if (copy->items.at[i].kind != display->items.at[i].kind)
			return true;
	return false;
}

bool traced_site_record(struct question *question, struct traced_site *site,
			bool (*record)(void *engine, const struct display *display,
				       struct display *copy),
			void *engine)
{
	site->values = (struct display){ .kind = DISPLAY_RECORD, .whole = true };
	vec_make(question->arena, &site->values.items, site->arguments.count);
	for (int bulky = 0; bulky <= 1; bulky++) {
		vec_each (argument, &site->arguments) {
			const struct display *display = argument->display;
			struct display *copy =
				&site->values.items.at[argument - site->arguments.at];

			if (!display || display_is_bulky(display) != bulky)
				continue;
			if (!record(engine, display, copy)) {
				*copy = (struct display){ .kind = DISPLAY_ABSENT };
				if (!lose(question, site, argument))
					return false;
			} else if (lacks_items(display, copy)) {
				site->is_incomplete = true;
			}
		}
	}
	for (uint32_t i = 0; i < site->arguments.count; i++)
		site->values.items.at[i].name = site->arguments.at[i].name;
	return true;
}

static bool add_filter(struct question *question, const struct expression *filter, bool is_for_all,
		       struct traced_site *site, const struct condition **condition)
{
	struct filter_scope scope = traced_site_scope(question, site, is_for_all);

	*condition = condition_resolve(&scope, filter);
	if (!*condition)
		return fail(question->error, question->error->code, "%s: %s",
			    is_for_all ? "--where" : "if", question->error->message);
	site->condition = condition_both(question->arena, site->condition, *condition);

	/* A void function's hits do not match a filter on the result. */
	if ((*condition)->why_lacking && condition_passes_none(*condition) &&
	    site->event->on_return && expression_mentions(filter, "retval") &&
	    site_result(question, &site->probe->site) == RESULT_VOID)
		site->dropped = true;
	return true;
}

/* Fails if the filter has a test that is futile at every site that the filter is for. */
static bool filter_sites(struct question *question, const struct expression *filter,
			 bool is_for_all, traced_site_vec sites)
{
	const char *why_futile = NULL;
	bool has_use = !is_for_all && sites.at->event->of_glob;

	vec_each (site, &sites) {
		const struct condition *condition;

		/* The start of a span or a watch is no hit, so --where is not for it. */
		if (is_for_all && role_prepares(site->event->role))
			continue;
		if (!add_filter(question, filter, is_for_all, site, &condition))
			return false;
		if (condition->why_futile)
			why_futile = arena_printf(question->arena, "%s: %s", site->event->point,
						  condition->why_futile);
		else if (!condition->why_lacking)
			has_use = true;
	}
	if (why_futile && has_use)
		question_warn(question, "%s", why_futile);
	return !why_futile || has_use || fail(question->error, ERROR_SYNTAX, "%s", why_futile);
}

/* Fails if an event's own filter works at none of its sites, as with a misspelt name. */
static bool filter_event(struct question *question, struct traced_site *first)
{
	const struct event *event = first->event;
	traced_site_vec sites = { first, event->probes.count, 0 };

	if (!filter_sites(question, event->filter, false, sites))
		return false;
	vec_each (site, &sites)
		if (!why_undecided(site))
			return true;
	return event->of_glob ||
	       fail(question->error, ERROR_UNAVAILABLE, "%s: cannot apply 'if %s': %s",
		    event->point, event->filter->spelling, why_undecided(first));
}

traced_site_vec traced_sites_of(struct question *question, const event_vec *events)
{
	traced_site_vec sites = { 0 };

	vec_each (event, events)
		vec_each (probe, &event->probes)
			vec_push(question->arena, &sites, site_of(question, event, probe));
	return sites;
}

bool traced_sites_filter(struct question *question, const string_vec *where, traced_site_vec *sites)
{
	for (uint32_t i = 0; i < sites->count; i += sites->at[i].event->probes.count)
		if (sites->at[i].event->filter && !filter_event(question, &sites->at[i]))
			return false;
	vec_each (text, where) {
		const struct expression *filter =
			filter_parse(*text, question->arena, question->error);

		if (!filter || !filter_sites(question, filter, true, *sites))
			return false;
	}
	vec_each (site, sites)
		if (role_prepares(site->event->role))
			site->arguments.count = 0;
	return true;
}

static const char *filter_name(const struct traced_site *site)
{
	return site->event->filter ? "the filter" : "--where";
}

static void warn_of_undecided(struct question *question, const struct traced_site *site)
{
	const struct event *event = site->event;

	if (site->dropped)
		question_warn(question,
			      "%s has no result for --where to compare, so it is not traced",
			      event->point);
	else
		question_warn(
			question,
			"%s: cannot apply %s at %s, so hits there are counted as undecided, and not shown: %s",
			event->point, filter_name(site),
			event->probes.count > 1 ? "some sites" : "its site", why_undecided(site));
}

bool traced_sites_check(struct question *question, const traced_site_vec *sites)
{
	const struct traced_site *last = NULL;
	bool works = false, traces = false;

	vec_each (site, sites) {
		if (!site->dropped)
			traces = true;
		if (why_undecided(site))
			last = site;
		else if (!role_prepares(site->event->role))
			works = true;
	}
	if (last && !works)
		return fail(question->error, ERROR_UNAVAILABLE, "cannot apply %s to %s: %s",
			    filter_name(last), last->event->point, why_undecided(last));
	vec_each (site, sites)
		if (why_undecided(site))
			warn_of_undecided(question, site);
	return traces || fail(question->error, ERROR_UNAVAILABLE,
			      "no site can show all its arguments; use --missing=fill");
}

/* One program for all the system calls would be too large, so each has a few. 0 is for no call. */
static uint32_t program_of_call(const struct site *site)
{
	enum { CALLS_IN_PROGRAM = 16 };

	return site->system_call ? 1 + site->system_call->number / CALLS_IN_PROGRAM : 0;
}

static int compare_addresses(const struct traced_site *a, const struct traced_site *b)
{
	const struct probe *x = a->probe, *y = b->probe;

	if (x->site.on_return != y->site.on_return)
		return ORDER(x->site.on_return, y->site.on_return);
	if (!x->site.tracepoint != !y->site.tracepoint)
		return x->site.tracepoint ? 1 : -1;
	if (x->site.attachment == ATTACH_NOTHING || y->site.attachment == ATTACH_NOTHING)
		return ORDER(x->site.attachment, y->site.attachment);
	if (program_of_call(&x->site) != program_of_call(&y->site))
		return ORDER(program_of_call(&x->site), program_of_call(&y->site));
	if (x->site.module != y->site.module)
		return ORDER((uintptr_t)x->site.module, (uintptr_t)y->site.module);
	return x->site.module ? ORDER(x->site.at.address, y->site.at.address)
			      : strcmp(x->place.text, y->place.text);
}

/* Orders by address, then by view, then as given. A span ends before the next starts. */
static int compare_sites(const void *a, const void *b)
{
	const struct traced_site *x = *(struct traced_site *const *)a,
				 *y = *(struct traced_site *const *)b;
	int order = compare_addresses(x, y);

	if (!order)
		order = ORDER(x->probe->site.at.view, y->probe->site.at.view);
	if (!order && x->probe->site.system_call)
		order = ORDER(x->probe->site.system_call->phase, y->probe->site.system_call->phase);
	if (!order)
		order = ORDER(x->event->role == ROLE_SPAN_START, y->event->role == ROLE_SPAN_START);
	return order ? order : ORDER(x, y);
}

static int compare_groups(const void *a, const void *b)
{
	return ORDER(((const site_group *)a)->at[0], ((const site_group *)b)->at[0]);
}

site_group_vec traced_sites_by_address(struct arena *arena, traced_site_vec *sites)
{
	site_group_vec groups = { 0 };
	site_group all = { 0 };

	vec_each (site, sites)
		if (!site->dropped)
			vec_push(arena, &all, site);
	vec_sort(&all, compare_sites);
	vec_each (site, &all) {
		if (site == all.at || compare_addresses(site[-1], *site))
			vec_push(arena, &groups, (site_group){ site, 0, 0 });
		vec_last(&groups)->count++;
	}
	vec_sort(&groups, compare_groups);
	return groups;
}
