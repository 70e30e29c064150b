/*
 * GCC marks each entry of an inlined copy with a row. But when it sends a jump straight to a later
 * test's target, the new path may have no such row, or one that DWARF leaves between two copies.
 *
 * Plain instructions move freely out of a copy, so only its calls are looked at. Walking back from
 * one, an entry must come before any call that is not the copy's.
 */
#include "indexer/code/unentered.h"

#include "schema/hazard.h"

struct walker {
	const struct body *body;
	const struct flow_graph *graph;
	struct arena *scratch;
	const struct owner *
		*entered;  /* for each step: the function at hand, if that starts there */
	uint32_t *visited; /* for each step: the last walk that passed it */
	uint32_t walks;
	u64_vec waiting;
};

static uint32_t step_from(const struct flow_graph *graph, uint64_t address)
{
	return vec_rank(&graph->steps, address, address);
}

/* Copies of one function may share their last instructions, so the entry of any will do. */
static void mark_entries(struct walker *walker, const struct owner *owner)
{
	vec_each (instance, &owner->instances) {
		vec_each (entry, &walker->body->scopes.at[*instance].entries) {
			uint32_t step = step_from(walker->graph, entry->address);

			if (step < walker->graph->steps.count)
				walker->entered[step] = owner;
		}
	}
}

static void visit(struct walker *walker, uint32_t step)
{
	if (walker->visited[step] != walker->walks) {
		walker->visited[step] = walker->walks;
		vec_push(walker->scratch, &walker->waiting, step);
	}
}

static bool is_reached_unentered(struct walker *walker, const struct owner *owner,
				 const struct scope *scope, uint32_t call)
{
	const struct flow_graph *graph = walker->graph;

	walker->walks++;
	walker->waiting.count = 0;
	visit(walker, call);
	while (walker->waiting.count) {
		uint32_t at = (uint32_t)walker->waiting.at[--walker->waiting.count];
		const struct step *step = &graph->steps.at[at];

		if (at != call && step->calls && !scope_holds(scope, step->address))
			return true;
		if (walker->entered[at] == owner || (at != call && step->calls))
			continue;
		if (step->address == body_entry(walker->body).address)
			return true;
		if (step->follows)
			visit(walker, at - 1);
		for (uint32_t jump = step->jump; jump; jump = graph->jumps.at[jump - 1].next)
			visit(walker, graph->jumps.at[jump - 1].from);
	}
	return false;
}

/* An entry's row can also sink below the copy's first call. It is then late, but not missed. */
static bool runs_into_entry(const struct walker *walker, const struct owner *owner, uint32_t at)
{
	for (uint32_t end = flow_run_end(walker->graph, at); at <= end; at++)
		if (walker->entered[at] == owner)
			return true;
	return false;
}

static void check_copy(struct walker *walker, const struct owner *owner, uint32_t number,
		       struct batch *batch)
{
	const struct scope *scope = &walker->body->scopes.at[number];
	const struct flow_graph *graph = walker->graph;

	vec_each (range, &scope->ranges) {
		for (uint32_t at = step_from(graph, range->start);
		     at < graph->steps.count && graph->steps.at[at].address < range->end; at++)
			if (graph->steps.at[at].calls &&
			    is_reached_unentered(walker, owner, scope, at) &&
			    !runs_into_entry(walker, owner, at))
				vec_push(&batch->arena, &batch->hazards,
					 hazard_make(graph->steps.at[at].address,
						     hazard_unentered(walker->body, number)));
	}
}

void unentered_find(struct batch *batch, const struct checked_code *code, struct arena *scratch)
{
	uint32_t steps = code->graph->steps.count;
	struct walker walker = { .body = code->body,
				 .graph = code->graph,
				 .scratch = scratch,
				 .entered = arena_array(scratch, const struct owner *, steps),
				 .visited = arena_array(scratch, uint32_t, steps) };

	vec_each (owner, &code->attribution->owners) {
		mark_entries(&walker, owner);
		vec_each (instance, &owner->instances)
			if (code->body->scopes.at[*instance].kind == SCOPE_INLINE)
				check_copy(&walker, owner, (uint32_t)*instance, batch);
	}
}
