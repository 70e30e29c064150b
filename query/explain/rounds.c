#include "query/explain/rounds.h"

#include "query/explain/decision.h"
#include "query/kprobe/anchors.h"
#include "query/sites/breakpoints.h"

static struct site entry_of(struct question *question, const struct position *function)
{
	return site_at_address(question, function->owner, function->address - function->offset);
}

static int compare_sites(const void *a, const void *b)
{
	return view_order(((const struct site *)a)->at, ((const struct site *)b)->at);
}

bool rounds_begin(struct rounds *rounds, struct question *question, const struct position *origin,
		  const struct position *caller, int error)
{
	struct site entry = entry_of(question, origin);
	struct line_scope scope;

	*rounds = (struct rounds){ .question = question,
				   .caller = entry_of(question, caller),
				   .error = error };
	rounds->caller.function = caller->symbol;
	rounds->caller.on_return = true;
	if (!scope_of_copy(question, &entry, &scope))
		return false;
	rounds->function = (struct stepped){ .name = scope.function->name,
					     .path = scope.path,
					     .base = scope.base };
	if (!source_read(question, scope.module->store, scope.file, &rounds->function.source) &&
	    source_is_refused(question, &rounds->function.source))
		return false;
	line_sites(question, &scope, scope.base + 1, UINT32_MAX, &rounds->sites);
	vec_sort(&rounds->sites, compare_sites);
	vec_each (site, &rounds->sites) {
		site->function = rounds->function.name;
		site->attachment = ATTACH_BREAKPOINT;
		vec_push(question->arena, &rounds->function.lines, site->line);
	}
	u64s_sort_unique(&rounds->function.lines);
	return true;
}

static bool starts_address(const site_vec *sites, uint32_t number)
{
	return !number || sites->at[number - 1].at.address != sites->at[number].at.address;
}

uint32_t rounds_needed(const struct rounds *rounds, unsigned registers)
{
	uint32_t addresses = 0;

	for (uint32_t i = 0; i < rounds->sites.count; i++)
		if (starts_address(&rounds->sites, i))
			addresses++;
	return (addresses + registers - 1) / registers;
}

static struct probe probe_at(struct question *question, const struct site *site)
{
	struct probe probe = { .site = *site, .place = site_place(question, site) };

	if (!probe.place.text)
		probe.place.text = site->function;
	return probe;
}

bool rounds_plan(struct rounds *rounds)
{
	struct question *question = rounds->question;
	struct probe end = probe_at(question, &rounds->caller);
	unsigned left = registers_left(question);
	probe_vec lines = { 0 };

	for (; rounds->planned < rounds->sites.count; rounds->planned++) {
		if (starts_address(&rounds->sites, rounds->planned) && !left--)
			break;
		vec_push(question->arena, &lines,
			 probe_at(question, &rounds->sites.at[rounds->planned]));
	}
	rounds->plan = (struct step_plan){ 0 };
	rounds->failed = false;
	return lines.count &&
	       step_plan_add_event(
		       question, &rounds->plan,
		       (struct step_event){ .role = STEP_LINE, .function = &rounds->function },
		       &lines, "$vars", NULL) &&
	       step_plan_add_event(
		       question, &rounds->plan,
		       (struct step_event){ .role = STEP_RETURN, .function = &rounds->function },
		       &(probe_vec){ &end, 1, 1 }, "$retval:s32", NULL);
}

/* If a line is run again, its last values count. */
static void take_line(struct rounds *rounds, const struct hit *hit)
{
	struct arena *arena = rounds->question->arena;
	struct step step = { .line = hit->site->probe->site.line,
			     .unsure = hit->unsure,
			     .values = step_values(arena, hit, false) };

	vec_each (earlier, &rounds->pending) {
		if (earlier->line == step.line) {
			*earlier = step;
			return;
		}
	}
	vec_push(arena, &rounds->pending, step);
}

bool rounds_add(struct rounds *rounds, const struct hit *hit)
{
	if (hit->pid != rounds->pid)
		rounds->pending.count = 0;
	rounds->pid = hit->pid;
	if (!hit->site->event->on_return) {
		take_line(rounds, hit);
		return false;
	}

	bool fails = datum_is_error(vec_last(&hit->values.items), rounds->error);

	if (fails) {
		rounds->failing.at = rounds->pending.at;
		rounds->failing.count = rounds->pending.count;
	}
	rounds->pending = (__typeof__(rounds->pending)){ 0 };
	rounds->failed |= fails;
	return fails;
}

bool rounds_go_on(struct rounds *rounds)
{
	vec_each (step, &rounds->failing)
		vec_push(rounds->question->arena, &rounds->all, *step);
	return rounds->failed && rounds->planned < rounds->sites.count;
}

static int compare_steps(const void *a, const void *b)
{
	return ORDER(((const struct step *)a)->line, ((const struct step *)b)->line);
}

struct stepped_call rounds_call(struct rounds *rounds)
{
	struct arena *arena = rounds->question->arena;
	struct stepped_call call = { .function = &rounds->function };

	vec_sort(&rounds->all, compare_steps);
	vec_each (step, &rounds->all) {
		vec_each (value, &step->values) {
			struct datum *known = call_variable(&call, value->name);

			if (call.steps.count && datum_is_error(value, rounds->error) &&
			    !(known && datum_is_error(known, rounds->error)))
				vec_push(arena, &vec_last(&call.steps)->changed, *value);
			if (known)
				*known = *value;
			else
				vec_push(arena, &call.known, *value);
		}
		if (!call.steps.count || vec_last(&call.steps)->line != step->line)
			vec_push(arena, &call.steps, *step);
	}
	return call;
}
