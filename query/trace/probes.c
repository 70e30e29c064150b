/*
 * Optimised code has several lines at one address, as when lines 3, 4 and 5 of a function need no
 * instruction. One kprobe there records the slots of all three, and each record gives three hits in
 * the order of the lines' views. Sites get probes of their own only if their filters differ, or if
 * their slots do not fit into one record.
 */
#include "query/trace/probes.h"

#include "query/kprobe/record.h"
#include "schema/base/text.h"

typedef VEC(struct recorded_site *) recorded_vec;

static bool record_arguments(struct question *question, struct recorded_site *recorded, bool bulky)
{
	struct traced_site *site = recorded->site;

	vec_each (argument, &site->arguments) {
		struct display *copy = &site->values.items.at[argument - site->arguments.at];

		if (argument->display && display_is_bulky(argument->display) == bulky &&
		    !display_record(question, &site->probe->site, argument->display,
				    &recorded->slots, copy)) {
			*copy = (struct display){ .kind = DISPLAY_ABSENT };
			if (!traced_site_lose(question, site, argument))
				return false;
		}
		copy->name = argument->name;
	}
	return true;
}

static bool fits_with_filter(const struct fetch_slots *slots, const struct event_filter *filter)
{
	/* What a field's name takes, and the rest of the line. */
	enum { NAME_CHARACTERS = 12, HEAD_CHARACTERS = 256 };
	size_t characters = slots->characters;

	vec_each (field, &filter->fields)
		characters += NAME_CHARACTERS + fetch_length(*field);

	/* The task's name is a field, and so is the probe's number in a shared event. */
	return slots->fetches.count + filter->fields.count + 2 <= MAX_ARGUMENTS &&
	       characters <= MAX_EVENT_LINE - HEAD_CHARACTERS;
}

static bool record_site(struct question *question, struct recorded_site *recorded)
{
	struct traced_site *site = recorded->site;

	site->values = (struct display){ .kind = DISPLAY_RECORD, .whole = true };
	vec_make(question->arena, &site->values.items, site->arguments.count);

	/* Structs and arrays come last, since they can be cut short to fit. */
	if (!record_arguments(question, recorded, false) ||
	    !record_arguments(question, recorded, true))
		return false;
	if (site->condition &&
	    !event_filter_lower(question, &site->probe->site, site->condition, &recorded->filter) &&
	    !traced_site_unfilter(question, site))
		return false;
	return fits_with_filter(&recorded->slots, &recorded->filter) ||
	       fail(question->error, ERROR_LIMIT,
		    "%s: with --where it passes the kernel's %d fields or %d characters; compare "
		    "or show fewer values",
		    site->event->point, MAX_ARGUMENTS, MAX_EVENT_LINE);
}

static int compare_addresses(const struct recorded_site *a, const struct recorded_site *b)
{
	const struct probe *x = a->site->probe, *y = b->site->probe;

	if (x->site.on_return != y->site.on_return)
		return ORDER(x->site.on_return, y->site.on_return);
	if (x->site.module != y->site.module)
		return ORDER((uintptr_t)x->site.module, (uintptr_t)y->site.module);
	return x->site.module ? ORDER(x->site.at.address, y->site.at.address)
			      : strcmp(x->place, y->place);
}

/* By address, then by view, and then as the user gave them. */
static int compare_recorded(const void *a, const void *b)
{
	const struct recorded_site *x = *(struct recorded_site *const *)a,
				   *y = *(struct recorded_site *const *)b;
	int order = compare_addresses(x, y);

	if (!order)
		order = ORDER(x->site->probe->site.at.view, y->site->probe->site.at.view);
	return order ? order : ORDER(x->site, y->site);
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

/* For the sites of one address, which start at `sorted`. */
static void add_address(struct question *question, struct recorded_site *const *sorted,
			struct recorded_site *const *end, trace_probe_vec *probes)
{
	trace_probe_vec here = { 0 };

	for (struct recorded_site *const *at = sorted; at < end && !compare_addresses(*sorted, *at);
	     at++) {
		if (here.count && join_probe(question, vec_last(&here), *at))
			continue;
		vec_push(question->arena, &here, (struct trace_probe){ .slots = (*at)->slots });
		add_site(question->arena, vec_last(&here), *at);
	}

	/* Of the kprobes at an address, the kernel runs the newest first, and returns undo that. */
	for (uint32_t i = 0; i < here.count; i++)
		add_probe(question,
			  &here.at[(*sorted)->site->event->on_return ? i : here.count - 1 - i],
			  probes);
}

bool probes_plan(struct question *question, traced_site_vec *sites, trace_probe_vec *probes)
{
	struct recorded_site *all =
		arena_array(question->arena, struct recorded_site, sites->count);
	uint32_t *starts = arena_array(question->arena, uint32_t, sites->count);
	recorded_vec sorted = { 0 };

	for (uint32_t i = 0; i < sites->count; i++) {
		all[i].site = &sites->at[i];
		if (!all[i].site->dropped && !record_site(question, &all[i]))
			return false;
		if (!all[i].site->dropped)
			vec_push(question->arena, &sorted, &all[i]);
	}
	if (!traced_sites_check(question, sites))
		return false;
	vec_sort(&sorted, compare_recorded);

	/* An address comes where the user gave the site that is first there. */
	for (uint32_t i = 0; i < sorted.count; i++)
		if (!i || compare_addresses(sorted.at[i - 1], sorted.at[i]))
			starts[sorted.at[i] - all] = 1 + i;
	for (uint32_t i = 0; i < sites->count; i++)
		if (starts[i])
			add_address(question, sorted.at + starts[i] - 1, sorted.at + sorted.count,
				    probes);
	return true;
}

static struct slot slot_of_field(const struct kprobe_line *line, const uint32_t *offsets,
				 uint32_t field, uint32_t word)
{
	struct fetch fetch = line->fields.at[field].fetch;
	struct slot slot = { fetch_is_text(fetch) ? SLOT_TEXTS : SLOT_BYTES, offsets[field],
			     fetch_size(fetch, word), 0 };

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
