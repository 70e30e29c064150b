#include "query/trace/sites.h"

static struct traced_site site_of(struct question *question, const struct event *event,
				  const struct probe *probe)
{
	struct traced_site site = { .event = event,
				    .probe = probe,
				    .position = probe_position(question, probe) };

	vec_each (field, &event->fields) {
		const struct resolved *value = probe->values.at[field - event->fields.at];

		vec_push(question->arena, &site.arguments,
			 (struct shown){ field->name, field->argument,
					 value ? value->formatted : NULL,
					 value ? value->display : NULL });
	}
	return site;
}

bool traced_site_unfilter(struct question *question, struct traced_site *site)
{
	site->condition = NULL;
	site->why_unfiltered = arena_strdup(question->arena, question->error->message);
	return question->error->code == ERROR_UNAVAILABLE;
}

bool traced_site_lose(struct question *question, struct traced_site *site,
		      const struct shown *argument)
{
	const char *point = site->event->point, *text = argument->argument->text;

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

static bool filter_site(struct question *question, const struct expression *filter,
			const string_vec *taken, struct traced_site *site)
{
	site->condition = condition_resolve(
		question, &(struct filter_scope){ &site->arguments, taken }, filter);
	if (site->condition)
		return true;

	/* A void function's hits do not match a filter on the result. */
	site->dropped = site->event->on_return && filter_compares(filter, "retval") &&
			site_result(question, &site->probe->site) == RESULT_VOID;
	return traced_site_unfilter(question, site);
}

bool traced_sites_plan(struct question *question, const event_vec *events,
		       const struct expression *filter, traced_site_vec *sites)
{
	string_vec taken = { 0 };

	vec_each (event, events) {
		vec_each (probe, &event->probes)
			vec_push(question->arena, sites, site_of(question, event, probe));
		vec_each (field, &event->fields)
			vec_push(question->arena, &taken, field->name);
	}
	strings_sort_unique(&taken);
	vec_each (site, sites)
		if (filter && !filter_site(question, filter, &taken, site))
			return false;
	return true;
}

bool traced_sites_check(struct question *question, const traced_site_vec *sites)
{
	uint32_t unfiltered = 0, dropped = 0;

	vec_each (site, sites) {
		unfiltered += site->why_unfiltered != NULL;
		dropped += site->dropped;
	}
	if (unfiltered == sites->count)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "the kernel cannot apply --where to %s: %s",
			    vec_last(sites)->event->point, vec_last(sites)->why_unfiltered);
	vec_each (site, sites) {
		if (site->why_unfiltered && site->dropped)
			question_warn(
				question,
				"%s has no result for --where to compare, so it is not traced",
				site->event->point);
		else if (site->why_unfiltered)
			question_warn(question,
				      "%s: the kernel cannot apply --where at %s, so all its hits "
				      "are shown: %s",
				      site->event->point,
				      site->event->probes.count > 1 ? "some sites" : "its site",
				      site->why_unfiltered);
	}
	return dropped < sites->count ||
	       fail(question->error, ERROR_UNAVAILABLE,
		    "no site can show all its arguments; use --missing=fill");
}
