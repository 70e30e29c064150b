#include "query/engine/tracefs/probes.h"

#include "query/kprobe/record.h"

struct recorder {
	struct question *question;
	struct trace_probe *probe;
};

static bool record_display(void *context, const struct display *display, struct display *copy)
{
	const struct recorder *recorder = context;

	return display_record(recorder->question, &recorder->probe->site->probe->site, display,
			      &recorder->probe->slots, copy);
}

static bool check_size(struct question *question, const struct trace_probe *probe)
{
	/* A line also has the fields' names, a head, and fields for the task and the end mark. */
	enum { NAME_CHARACTERS = 12, HEAD_CHARACTERS = 256, OWN_FIELDS = 2 };
	size_t characters = HEAD_CHARACTERS + probe->slots.characters;

	vec_each (field, &probe->filter.fields)
		characters += NAME_CHARACTERS + fetch_length(*field);
	if (probe->slots.fetches.count + probe->filter.fields.count + OWN_FIELDS <= MAX_ARGUMENTS &&
	    characters <= MAX_EVENT_LINE)
		return true;
	return fail(
		question->error, ERROR_LIMIT,
		"%s: with its filter it passes the kernel's %d fields or %d characters; compare or show fewer values",
		probe->site->event->point, MAX_ARGUMENTS, MAX_EVENT_LINE);
}

/* If the kernel cannot apply the site's filter, all its hits become undecided. */
static bool lower_filters(struct question *question, struct trace_probe *hits,
			  struct trace_probe *undecided)
{
	struct traced_site *site = hits->site;
	const struct condition *condition = site->condition;
	const struct site *at = &site->probe->site;

	if (event_filter_lower(question, at, condition->passes.term, &hits->filter) &&
	    (!condition->why_lacking ||
	     event_filter_lower(question, at, condition_undecided(question->arena, condition).term,
				&undecided->filter)))
		return true;
	hits->filter = undecided->filter = (struct event_filter){ 0 };
	return traced_site_undecide(question, site);
}

static bool add_site(struct question *question, struct traced_site *site, trace_probe_vec *probes)
{
	struct trace_probe hits = { .site = site },
			   undecided = { .site = site, .purpose = COUNTS_UNDECIDED };

	if (!traced_site_record(question, site, record_display,
				&(struct recorder){ question, &hits }))
		return false;
	if (site->dropped)
		return true;
	if ((site->condition && !lower_filters(question, &hits, &undecided)) ||
	    !check_size(question, &hits) || !check_size(question, &undecided))
		return false;

	/* The kernel cannot tell undecided hits from others, so a separate probe counts them. */
	if (site->condition && site->condition->why_lacking)
		vec_push(question->arena, probes, undecided);
	if (site->condition && condition_passes_none(site->condition))
		return true;
	vec_push(question->arena, probes, hits);

	/* Without symstr, a fault shows only if its pointer is NULL, an error or poison. */
	vec_each (fetch, &hits.slots.fetches)
		if (!(question->indexes->capabilities & CAN_TYPE_SYMSTR) &&
		    source_may_fault(question->indexes->arch, fetch->source))
			site->is_incomplete = true;

	/* In the kernel's filters, a value whose read faults may match anything. */
	vec_each (field, &hits.filter.fields)
		if (source_may_fault(question->indexes->arch, field->source))
			site->is_incomplete = true;
	if (hits.filter.reads_long_text)
		question_warn(
			question,
			"%s: a hit is lost, uncounted, if the text that its filter compares has 4 kB or more",
			site->event->point);
	else if (hits.slots.unbounded)
		vec_push(question->arena, probes,
			 (struct trace_probe){
				 .site = site, .purpose = COUNTS_HITS, .filter = hits.filter });
	return true;
}

bool probes_plan(struct question *question, traced_site_vec *sites, trace_probe_vec *probes)
{
	site_group_vec groups = traced_sites_by_address(question->arena, sites);

	/* At one address the kernel runs the newest kprobe first, but the oldest return probe. */
	vec_each (group, &groups) {
		bool on_return = group->at[0]->event->on_return;

		for (uint32_t i = 0; i < group->count; i++)
			if (!add_site(question, group->at[on_return ? i : group->count - 1 - i],
				      probes))
				return false;
	}
	return traced_sites_check(question, sites) &&
	       (probes->count ||
		fail(question->error, ERROR_USAGE, "the filter passes no hit; leave it out"));
}
