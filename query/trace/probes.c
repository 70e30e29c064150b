/*
 * Optimised code has several lines at one address, as when lines 3, 4 and 5 of a function need no
 * instruction. One kprobe there records the slots of all three, and each record gives three hits in
 * the order of the lines' views. Sites get probes of their own only if their filters differ, or if
 * their slots do not fit into one record.
 */
#include "query/trace/probes.h"

#include "query/kprobe/record.h"
#include "query/values/logic.h"
#include "schema/base/text.h"

struct site_recorder {
	struct question *question;
	struct recorded_site *recorded;
};

static bool record_display(void *context, const struct display *display, struct display *copy)
{
	const struct site_recorder *recorder = context;

	return display_record(recorder->question, &recorder->recorded->site->probe->site, display,
			      &recorder->recorded->slots, copy);
}

static bool fits_with_filter(const struct fetch_slots *slots, const struct event_filter *filter)
{
	/* What a field's name takes, and the rest of the line. */
	enum { NAME_CHARACTERS = 12, HEAD_CHARACTERS = 256 };
	size_t characters = slots->characters;

	vec_each (field, &filter->fields)
		characters += NAME_CHARACTERS + fetch_length(*field);

	/* The task's name, the end mark and the probe's number in a shared event are fields too. */
	return slots->fetches.count + filter->fields.count + 3 <= MAX_ARGUMENTS &&
	       characters <= MAX_EVENT_LINE - HEAD_CHARACTERS;
}

/* A NULL condition gives no filter. */
static bool lower_condition(struct question *question, const struct traced_site *site,
			    const struct condition *condition, struct event_filter *filter)
{
	return !condition || event_filter_lower(question, &site->probe->site, condition, filter);
}

static bool lower_filters(struct question *question, struct recorded_site *recorded)
{
	struct traced_site *site = recorded->site;
	const struct condition *condition = site->condition;
	struct arena *arena = question->arena;

	if (lower_condition(question, site, condition_passing(arena, condition),
			    &recorded->filter) &&
	    (!condition->why_lacking ||
	     lower_condition(question, site, condition_undecided(arena, condition),
			     &recorded->undecided)))
		return true;
	recorded->filter = recorded->undecided = (struct event_filter){ 0 };
	return traced_site_undecide(question, site);
}

static bool record_site(struct question *question, struct recorded_site *recorded)
{
	struct traced_site *site = recorded->site;

	if (!traced_site_record(question, site, record_display,
				&(struct site_recorder){ question, recorded }))
		return false;
	if (site->condition && !lower_filters(question, recorded))
		return false;
	if (!site->shortfall && (recorded->slots.misses_faults || recorded->filter.may_fault ||
				 recorded->filter.reads_long_text))
		site->shortfall = SHORT_OF_EXACT;
	return (fits_with_filter(&recorded->slots, &recorded->filter) &&
		fits_with_filter(&(struct fetch_slots){ 0 }, &recorded->undecided)) ||
	       fail(question->error, ERROR_LIMIT,
		    "%s: with --where it passes the kernel's %d fields or %d characters; compare "
		    "or show fewer values",
		    site->event->point, MAX_ARGUMENTS, MAX_EVENT_LINE);
}

static void add_site(struct arena *arena, struct trace_probe *probe,
		     const struct recorded_site *recorded)
{
	vec_push(arena, &probe->recorded, recorded);
	vec_push(arena, &probe->sites, recorded->site);
}

static bool join_probe(struct question *question, struct trace_probe *probe,
		       const struct recorded_site *recorded)
{
	struct fetch_slots both = probe->slots;
	uint32_t slot;

	if (!event_filters_equal(probe_filter(probe), &recorded->filter))
		return false;
	vec_detach(question->arena, &both.fetches);
	vec_each (fetch, &recorded->slots.fetches)
		if (!slots_add(question, &both, *fetch, &slot))
			return false;

	/* A record that one site's string makes too large would take the others' hits with it. */
	if (recorded->slots.unbounded != probe->slots.unbounded ||
	    !fits_with_filter(&both, &recorded->filter))
		return false;
	both.needs_addresses |= recorded->slots.needs_addresses;
	probe->slots = both;
	add_site(question->arena, probe, recorded);
	return true;
}

/* A second probe, without the strings, counts the hits whose records they make too large. */
static void add_probe(struct question *question, const struct trace_probe *probe,
		      trace_probe_vec *probes)
{
	vec_push(question->arena, probes, *probe);
	if (probe_filter(probe)->reads_long_text)
		question_warn(question,
			      "%s: a hit is lost, uncounted, if the text that --where compares has "
			      "4 kB or more",
			      probe->sites.at[0]->event->point);
	else if (probe->slots.unbounded)
		vec_push(question->arena, probes,
			 (struct trace_probe){ .recorded = probe->recorded,
					       .sites = probe->sites,
					       .counts_only = true });
}

/* The kernel cannot tell undecided hits from others, so a probe of their own counts them. */
static void add_counter_of_undecided(struct arena *arena, const struct recorded_site *recorded,
				     trace_probe_vec *probes)
{
	struct recorded_site *own = arena_new(arena, struct recorded_site);

	own->site = recorded->site;
	own->filter = recorded->undecided;
	vec_push(arena, probes, (struct trace_probe){ .counts_only = true, .of_undecided = true });
	add_site(arena, vec_last(probes), own);
}

/* `all` has one for each of the sites from `first` on. */
static void add_address(struct question *question, const site_group *group,
			const struct traced_site *first, const struct recorded_site *all,
			trace_probe_vec *probes)
{
	trace_probe_vec here = { 0 };

	vec_each (site, group) {
		const struct recorded_site *recorded = &all[*site - first];
		const struct condition *condition = (*site)->condition;

		if (condition && condition->why_lacking)
			add_counter_of_undecided(question->arena, recorded, probes);
		if (condition && !recorded->filter.text)
			continue;
		if (here.count && join_probe(question, vec_last(&here), recorded))
			continue;
		vec_push(question->arena, &here, (struct trace_probe){ .slots = recorded->slots });
		add_site(question->arena, vec_last(&here), recorded);
	}

	/* Of the kprobes at an address, the kernel runs the newest first, and returns undo that. */
	for (uint32_t i = 0; i < here.count; i++)
		add_probe(question,
			  &here.at[group->at[0]->event->on_return ? i : here.count - 1 - i],
			  probes);
}

bool probes_plan(struct question *question, traced_site_vec *sites, trace_probe_vec *probes)
{
	struct recorded_site *all =
		arena_array(question->arena, struct recorded_site, sites->count);

	for (uint32_t i = 0; i < sites->count; i++) {
		all[i].site = &sites->at[i];
		if (!all[i].site->dropped && !record_site(question, &all[i]))
			return false;
	}
	if (!traced_sites_check(question, sites))
		return false;

	site_group_vec groups = traced_sites_by_address(question->arena, sites);

	vec_each (group, &groups)
		add_address(question, group, sites->at, all, probes);
	return true;
}

static struct slot slot_of_field(const struct kprobe_line *line, const uint32_t *offsets,
				 uint32_t field, uint32_t word)
{
	struct fetch fetch = line->fields.at[field].fetch;
	struct slot slot = { .kind = fetch_is_text(fetch) ? SLOT_TEXTS : SLOT_BYTES,
			     .offset = offsets[field],
			     .size = fetch_size(fetch, word) };

	for (uint32_t i = field; format_is_string(fetch.format) && i < line->fields.count; i++)
		if (text_is(line->fields.at[i].name, END_FIELD))
			slot.end_mark = offsets[i];
	while (slot.kind == SLOT_TEXTS && !slot.next_text && ++field < line->fields.count)
		if (fetch_is_text(line->fields.at[field].fetch))
			slot.next_text = offsets[field];
	return slot;
}

void probe_lay_out(struct question *question, struct trace_probe *probe, const uint32_t *offsets)
{
	const struct kprobe_line *line = &probe->line;
	uint32_t word = question->indexes->word;

	for (uint32_t i = 0; i < line->fields.count; i++) {
		struct slot slot = slot_of_field(line, offsets, i, word);

		if (slot.offset + slot.size > probe->size)
			probe->size = slot.offset + slot.size;
		if (text_is(line->fields.at[i].name, TASK_FIELD))
			probe->task = slot;
	}
	for (uint32_t i = 0; i < probe->recorded.count && !probe->counts_only; i++) {
		const struct fetch_slots *own = &probe->recorded.at[i]->slots;
		struct slot *slots = probe->sites.at[i]->slots =
			arena_array(question->arena, struct slot, own->fetches.count);

		vec_each (fetch, &own->fetches) {
			uint32_t field = 0;

			while (!fetches_equal(line->fields.at[field].fetch, *fetch))
				field++;
			*slots++ = slot_of_field(line, offsets, field, word);
		}
	}
}
