#include "query/explain/stepping.h"

#include "query/explain/decision.h"
#include "query/explain/operands.h"

void stepping_clear(struct stepping *stepping)
{
	vec_each (call, &stepping->calls)
		stepped_call_free(*call);
	stepping->calls.count = 0;
}

static bool is_of_scope(const struct site *site, const struct examined_body *body, uint32_t scope)
{
	return body_has_site(body, site) && site->scope != NO_SCOPE &&
	       scope_call(body->body, site->scope) == scope;
}

/* Of the calls of a function that calls itself, it gives the innermost. */
static const struct stepped_call *last_failed(const struct stepped_call *call,
					      const struct examined_body *body, int error)
{
	for (uint32_t i = call->steps.count; i--;) {
		const struct stepped_call *inner =
			call->steps.at[i].call ? last_failed(call->steps.at[i].call, body, error)
					       : NULL;

		if (inner)
			return inner;
	}
	return is_of_scope(&call->entry->probe->site, body, 0) && call_failed_with(call, error)
		       ? call
		       : NULL;
}

const struct stepped_call *stepping_failed_call(const struct stepping *stepping,
						const struct examined_body *body, int error)
{
	const struct stepped_call *found = NULL;

	for (uint32_t i = stepping->calls.count; i-- && !found;)
		found = last_failed(stepping->calls.at[i], body, error);
	return found;
}

const struct stepped_call *stepped_copy(const struct stepped_call *call,
					const struct examined_body *body, uint32_t scope)
{
	const struct stepped_call *found = NULL;

	if (is_of_scope(&call->entry->probe->site, body, scope))
		return call;
	for (uint32_t i = call->steps.count; i-- && !found;)
		if (call->steps.at[i].call && call_is_inlined(call->steps.at[i].call))
			found = stepped_copy(call->steps.at[i].call, body, scope);
	return found;
}

bool stepping_sees_entry(const struct stepping *stepping, const struct examined_body *body,
			 uint32_t scope)
{
	const struct step_plan *plan = &stepping->plan;
	uint32_t entries = 0;

	for (uint32_t i = 0; i < plan->roles.count; i++)
		vec_each (probe, &plan->events.at[i].probes)
			if (plan->roles.at[i].role == STEP_ENTRY &&
			    is_of_scope(&probe->site, body, scope))
				entries++;
	return !stepping->has_gaps && entries &&
	       entries >= body->body->scopes.at[scope].entries.count;
}

void stepping_add_evidence(const struct stepping *stepping, const struct stepped_call *call,
			   struct arena *arena, struct evidence *evidence)
{
	const struct step_plan *plan = &stepping->plan;
	const struct site *entry = &call->entry->probe->site;

	vec_each (step, &call->steps)
		if (!step->call)
			vec_push(arena, &evidence->sightings,
				 (struct sighting){ step->line, step->unsure,
						    step_truths(step->unsure ? NULL : step) });
	for (uint32_t i = 0; i < plan->roles.count && !call->uncounted && !stepping->has_gaps;
	     i++) {
		if (plan->roles.at[i].role != STEP_LINE ||
		    plan->roles.at[i].function != call->function)
			continue;
		vec_each (probe, &plan->events.at[i].probes)
			if (probe->site.scope != NO_SCOPE &&
			    scope_call(entry->body, probe->site.scope) ==
				    scope_call(entry->body, entry->scope) &&
			    !u64s_have(&call->function->unprobed, probe->site.line))
				vec_push(arena, &evidence->probed, probe->site.line);
	}
	u64s_sort_unique(&evidence->probed);
}

const struct step *step_of_statement(const struct stepped_call *call,
				     const struct statement *statement)
{
	const struct step *found = NULL;

	for (uint32_t i = call ? call->steps.count : 0; i--;) {
		const struct step *step = &call->steps.at[i];

		if (!step->call && statement_has_line(statement, step->line))
			found = step;
		else if (!step->call && found)
			break;
	}
	return found;
}
