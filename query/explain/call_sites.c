#include "query/explain/call_sites.h"

#include "query/sites/symbols.h"

static bool was_seen(const position_vec *seen, const struct examined_body *body,
		     const struct placed_call *placed)
{
	vec_each (site, seen)
		if (site->owner == body->module && body_call_before(body, site->address) == placed)
			return true;
	return false;
}

/* Whether the survey sees a call each time that its statement runs. A jump is seen as another's
 * call. */
static bool always_shows(const struct placed_call *placed, const struct statement *statement)
{
	const struct call *call = &placed->call;

	return !call->tail && call->module && !address_refusal(call->module, call->target) &&
	       tokens_have(statement->expression, call->callee) &&
	       !tokens_have(statement->expression, "&& || ?");
}

/* A survey keeps no order, so the calls are taken to have come in that of their lines. */
void call_sites_add_evidence(const position_vec *seen, const struct examined_body *body,
			     uint32_t scope, const statement_vec *statements, struct arena *arena,
			     struct evidence *evidence)
{
	u64_vec lines = { 0 };

	for (uint32_t i = 0; seen->count && i < body->calls.count; i++) {
		const struct placed_call *placed = &body->calls.at[i];
		uint32_t inner = body_step_toward(body, scope, placed);

		if (inner == NO_SCOPE)
			continue;

		uint32_t line =
			inner == scope ? placed->line : body->body->scopes.at[inner].call_line;
		const struct statement *statement = statement_on_line(statements, line);

		if (statement && was_seen(seen, body, placed))
			vec_push(arena, &lines, line);
		if (statement && inner == scope && always_shows(placed, statement))
			vec_push(arena, &evidence->probed, statement->text.at->line);
	}
	u64s_sort_unique(&lines);
	u64s_sort_unique(&evidence->probed);
	vec_each (line, &lines)
		vec_push(arena, &evidence->sightings, (struct sighting){ .line = (uint32_t)*line });
}
