#include "query/trace/lead_ins.h"

#include "query/events/define.h"
#include "query/kprobe/anchors.h"

/* A task that ends within a lead-in's call leaves its entry behind. */
enum { MOST_PASSED = 1 << 16 };

/* A lead-in may pop arguments or registers. A call that it makes only goes deeper. */
enum { MOST_POPPED = 256 };

/* A site on the lead-in whose only argument is the stack pointer. False if there can be none. */
static bool site_on_lead_in(struct question *question, const struct traced_site *site,
			    struct traced_site *hidden)
{
	struct probe probe = { 0 };

	if (site->probe->site.breakpoint || !site_lead_in(&site->probe->site, &probe.site))
		return false;
	probe.place = address_place(question, probe.site.module, probe.site.at.address,
				    probe.site.function);

	struct definition *definition = arena_new(question->arena, struct definition);
	struct remarks outer = question_swap_remarks(question, (struct remarks){ 0 });
	event_vec events = { 0 };
	bool defined =
		probe.place &&
		definition_parse("lead_in probedex_lead_in=$stack:x64", question->arena, definition,
				 question->error) &&
		events_define_at(question, definition, &(probe_vec){ &probe, 1, 1 }, &events);

	question_swap_remarks(question, outer);
	if (!defined || !events.count)
		return false;
	*hidden = *traced_sites_of(question, &events).at;
	hidden->leads_into = site->probe;
	return true;
}

void lead_ins_plan(struct question *question, bool for_tally, traced_site_vec *sites)
{
	uint32_t given = sites->count;

	for (uint32_t i = 0; i < given; i++) {
		struct traced_site *site = &sites->at[i], hidden;

		if (site->dropped || site->condition || site->event->span != SPAN_NONE ||
		    site_prepares(&site->probe->site) || (for_tally && site->arguments.count) ||
		    !site_on_lead_in(question, site, &hidden))
			continue;
		if (for_tally) {
			site->probe = hidden.probe;
			continue;
		}
		site->has_lead_in = true;
		vec_push(question->arena, &site->arguments, *hidden.arguments.at);
		vec_push(question->arena, sites, hidden);
	}
}

/* Removes the entry for a line of this call, and returns whether there was one. */
static bool take_passed(struct lead_ins *lead_ins, struct passed_lead_in wanted, uint64_t popped)
{
	__typeof__(lead_ins->passed) *passed = &lead_ins->passed;

	for (uint32_t i = vec_rank(passed, stack, wanted.stack - popped);
	     i < passed->count && passed->at[i].stack <= wanted.stack; i++) {
		if (passed->at[i].pid != wanted.pid || passed->at[i].line != wanted.line)
			continue;
		passed->count--;
		memmove(&passed->at[i], &passed->at[i + 1], (passed->count - i) * sizeof(wanted));
		return true;
	}
	return false;
}

static void add_passed(struct lead_ins *lead_ins, struct passed_lead_in added, struct arena *arena)
{
	__typeof__(lead_ins->passed) *passed = &lead_ins->passed;

	take_passed(lead_ins, added, 0);
	if (passed->count == MOST_PASSED) {
		passed->count = 0;
		lead_ins->overflowed = true;
	}

	uint32_t rank = vec_rank(passed, stack, added.stack);

	vec_push(arena, passed, added);
	memmove(&passed->at[rank + 1], &passed->at[rank],
		(passed->count - 1 - rank) * sizeof(added));
	passed->at[rank] = added;
}

bool lead_ins_check(struct lead_ins *lead_ins, struct hit *hit, bool losing, struct arena *arena)
{
	const struct traced_site *site = hit->site;

	if (!site->leads_into && !site->has_lead_in)
		return true;

	struct datum stack = hit->values.items.at[--hit->values.items.count];
	struct passed_lead_in here = { stack.number, hit->pid, site->probe };

	if (site->leads_into) {
		here.line = site->leads_into;
		add_passed(lead_ins, here, arena);
		return false;
	}
	if (stack.kind == DATUM_ABSENT)
		return true;

	bool ran = take_passed(lead_ins, here, MOST_POPPED);

	if (losing || lead_ins->overflowed)
		return true;
	hit->unsure = false;
	return ran;
}
