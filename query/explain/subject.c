#include "query/explain/subject.h"

#include "query/explain/call_sites.h"
#include "query/sites/symbols.h"

/* The source of so many notrace functions is read, in place of seeing their results. */
enum { MOST_UNSEEN = 48 };

const char *subject_name(const struct subject *subject, uint32_t scope)
{
	const char *name = body_function(subject->body, scope)->name;

	return *name ? name : subject->call->function.symbol;
}

const struct failed_call *subject_unseen_call(const struct subject *subject,
					      const struct call *call)
{
	struct judge *judge = subject->judge;

	vec_each (known, &judge->unseen)
		if ((*known)->function.owner == call->module &&
		    (*known)->function.address == call->target)
			return *known;
	if (judge->unseen.count == MOST_UNSEEN)
		return NULL;

	struct failed_call *unseen = arena_new(judge->question->arena, struct failed_call);

	*unseen = (struct failed_call){ .function = position_of_address(judge->question,
									call->module, call->target),
					.error = subject->call->error };
	vec_push(judge->question->arena, &judge->unseen, unseen);
	return unseen;
}

bool claim_takes(const struct claim *claim, const char *symbol, uint32_t line)
{
	if (!statement_has_line(claim->statement, line))
		return false;
	if (claim->is_named)
		return symbol && symbol_is_of(symbol, claim->name);
	for (uint32_t i = 0; symbol && i < claim->statement->expression.count; i++)
		if (symbol_is_of(symbol, claim->statement->expression.at[i].text) &&
		    token_is(claim->statement->expression, i + 1, "("))
			return false;
	return true;
}

bool subject_calls_by_name(const struct subject *subject, uint32_t scope, const char *name)
{
	for (uint32_t inner = 1; inner < subject->body->body->scopes.count; inner++)
		if (body_inlines(subject->body, scope, inner) &&
		    text_is(body_function(subject->body, inner)->name, name))
			return true;
	vec_each (placed, &subject->body->calls)
		if (placed->scope == scope && placed->call.callee &&
		    symbol_is_of(placed->call.callee, name))
			return true;
	return false;
}

const struct placed_failure *subject_failure_at(const struct subject *subject,
						const struct placed_call *placed)
{
	vec_each (failure, &subject->failures)
		if (failure->placed == placed)
			return failure;
	return NULL;
}

const struct placed_call *subject_call_of_part(const struct subject *subject, uint32_t scope)
{
	vec_each (placed, &subject->body->calls)
		if (placed->scope == scope && placed->call.callee &&
		    symbol_is_part(placed->call.callee) &&
		    symbol_is_of(placed->call.callee, subject_name(subject, scope)))
			return placed;
	return NULL;
}

struct evidence subject_evidence(const struct subject *subject, uint32_t scope,
				 const statement_vec *statements)
{
	struct arena *arena = subject->judge->question->arena;
	const struct stepped_call *steps =
		subject->steps ? stepped_copy(subject->steps, subject->body, scope) : NULL;
	struct evidence evidence = { 0 };

	if (steps)
		stepping_add_evidence(subject->judge->search->stepping, steps, arena, &evidence);
	else if (!subject->call->was_seen)
		call_sites_add_evidence(subject->judge->search->call_sites, subject->body, scope,
					statements, arena, &evidence);

	/* Where no program runs, a line gives no hit although it has a probe. */
	if (body_hides_calls(subject->body, scope))
		evidence.probed.count = 0;
	vec_each (failure, &subject->failures) {
		uint32_t inner = body_step_toward(subject->body, scope, failure->placed);

		if (inner == NO_SCOPE || !failure->placed ||
		    evidence.failed.count == MOST_FAILED_CALLS)
			continue;

		/* An earlier run of an inlined copy may have made the earlier calls. */
		if (scope && evidence.failed.count)
			break;
		vec_push(arena, &evidence.failed,
			 inner == scope ? (struct failed_line){ failure->placed->line, true }
					: (struct failed_line){
						  subject->body->body->scopes.at[inner].call_line,
						  false });
	}
	return evidence;
}

const struct placed_call *call_of_callee(const struct examined_body *body,
					 const struct failed_call *callee)
{
	const struct placed_call *by_pointer = NULL;
	unsigned pointers = 0;

	if (callee->call.symbol)
		return body_call_before(body, callee->call.address);
	vec_each (placed, &body->calls) {
		if (callee->jumped && !placed->call.tail)
			continue;
		if (placed->call.callee && text_is(placed->call.callee, callee->function.symbol))
			return placed;
		if (placed->call.indirect) {
			by_pointer = placed;
			pointers++;
		}
	}
	return pointers == 1 && callee->jumped ? by_pointer : NULL;
}
