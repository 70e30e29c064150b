#include "query/trace/lead_ins.h"

#include "query/events/define.h"
#include "query/kprobe/anchors.h"
#include "query/sites/calls.h"

/* A task that ends within a lead-in's call leaves its entry behind. */
enum { MOST_PASSED = 1 << 16 };

/* A lead-in may pop arguments or registers. A call that it makes only goes deeper. */
enum { MOST_POPPED = 256 };

/* A site on the lead-in whose only argument is the stack pointer. False if there can be none. */
static bool site_on_lead_in(struct question *question, const struct traced_site *site,
			    struct traced_site *hidden)
{
	struct probe probe = { 0 };

	if (site->probe->site.attachment != ATTACH_KPROBE ||
	    !site_lead_in(&site->probe->site, &probe.site))
		return false;
	probe.place = site_place(question, &probe.site);

	struct definition definition = { .point.function = "lead_in" };
	struct trial trial = trial_begin(question);
	event_vec events = { 0 };
	bool defined =
		probe.place.text &&
		arguments_parse("probedex_lead_in=$stack:x64", question->arena,
				&definition.arguments, question->error) &&
		events_define_at(question, &definition, &(probe_vec){ &probe, 1, 1 }, &events);

	trial_undo(&trial);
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

		if (site->dropped || site->condition || site->event->role != ROLE_HIT ||
		    (for_tally && site->arguments.count) ||
		    !site_on_lead_in(question, site, &hidden))
			continue;
		site->follows_call = site_may_call(question, &hidden.probe->site);
		if (for_tally) {
			if (!site->follows_call)
				site->probe = hidden.probe;
			continue;
		}
		site->has_lead_in = true;
		vec_push(question->arena, &site->arguments, *hidden.arguments.at);
		vec_push(question->arena, sites, hidden);
	}
}

/* Removes the entry for a line of this call, and returns whether there was one. */
static bool take_passed(passed_vec *passed, struct passed_lead_in wanted, uint64_t popped)
{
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

/* Returns false if the others had to be forgotten to make room. */
static bool add_passed(passed_vec *passed, struct passed_lead_in added, struct arena *arena)
{
	bool has_room = passed->count < MOST_PASSED;

	if (!has_room)
		passed->count = 0;

	uint32_t rank = vec_rank(passed, stack, added.stack);

	vec_push(arena, passed, added);
	memmove(&passed->at[rank + 1], &passed->at[rank],
		(passed->count - 1 - rank) * sizeof(added));
	passed->at[rank] = added;
	return has_room;
}

static bool is_first_arrival(struct lead_ins *lead_ins, struct passed_lead_in here,
			     struct arena *arena)
{
	bool known = take_passed(&lead_ins->arrived, here, 0);

	add_passed(&lead_ins->arrived, here, arena);
	return !known;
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
		take_passed(&lead_ins->passed, here, 0);
		if (!add_passed(&lead_ins->passed, here, arena))
			lead_ins->overflowed = true;
		return false;
	}
	if (stack.kind == DATUM_ABSENT)
		return true;

	bool ran = take_passed(&lead_ins->passed, here, MOST_POPPED);
	bool may_be_older = lead_ins->has_older_tasks && site->follows_call &&
			    is_first_arrival(lead_ins, here, arena);

	if (losing || lead_ins->overflowed || (may_be_older && !ran))
		return true;
	hit->unsure = false;
	return ran;
}
