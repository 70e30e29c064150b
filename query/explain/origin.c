/*
 * That a callee returned an error, and then its caller the same, does not show that the caller
 *passed it on. So each function on the way is put the same question: from which places in its
 *source can the error have come to its result, given what was seen? A call that was seen not to
 *fail is ruled out. One that failed, or an inlined copy, is asked in turn. flow/paths.c rules out
 *the rest, or says how well they fit.
 *
 * If one place is left at each level, the origin is shown. If several are, the best is given with a
 * caveat, and the steps of those functions are wished for. Most links need no steps:
 *
 *	err = f();		seen to fail, so `err` has the error
 *	if (err)		and this is taken
 *		return err;
 *	return -EINVAL;		ruled out
 */
#include "query/explain/origin.h"

#include "query/explain/candidates.h"
#include "query/explain/system_calls.h"
#include "query/scope/macros.h"
#include "query/sites/symbols.h"

/* A fit is poor from this cost on, and half a point more for each hit. */
enum { POOR_FIT = 3 * COST_MISMATCH };

static struct origin judge_call(struct judge *judge, const struct failed_call *call);
static struct origin judge_scope(const struct subject *subject, uint32_t scope);

/* What a call gives that was not seen to fail. */
static struct origin judge_unfailed(const struct subject *subject, uint32_t scope,
				    const struct call *call)
{
	const struct origin_search *search = subject->judge->search;
	bool is_blind = search->returns_have_gaps || body_hides_calls(subject->body, scope);
	struct origin origin = origin_within(subject, scope, ORIGIN_CALLED, COST_UNLIKELY);

	origin.callee = call->indirect ? "" : call->callee;

	/* Few pointers lead to notrace functions. */
	if (call->indirect) {
		origin.cost =
			is_blind || !search->probed->is_complete ? COST_UNLIKELY : COST_MARGIN;
		return origin;
	}
	bool has_probe = is_probed(search->probed, call->callee, call->module, call->target);

	if (has_probe && !is_blind)
		return NO_ORIGIN;
	if (!call->module)
		return origin;
	if (!call_may_fail(subject->judge->question, call, subject->call->error, false))
		return NO_ORIGIN;

	/* It takes a probe, and so has none only because it did not run in the survey. */
	if (!has_probe && !address_refusal(call->module, call->target)) {
		origin.cost = search->probed->is_complete ? COST_MARGIN : COST_UNLIKELY;
		return origin;
	}

	const struct failed_call *unseen = subject_unseen_call(subject, call);
	struct origin inner = unseen ? judge_call(subject->judge, unseen) : origin;

	if (inner.kind && !origin_is_certain(&inner)) {
		origin.cost = inner.cost < COST_MARGIN ? inner.cost : COST_MARGIN;
		return origin;
	}
	if (inner.kind) {
		inner.wishes = origin.wishes;
		inner.surely = false;
	}
	return inner;
}

static struct origin judge_failed(const struct subject *subject,
				  const struct placed_failure *failure)
{
	struct origin origin = judge_call(subject->judge, failure->callee);

	origin.line = failure->placed ? failure->placed->line : 0;
	origin.surely = true;
	return origin;
}

/* The name may also be that of a function whose call is in a part, or has left no code. */
static struct origin judge_macro(const struct subject *subject, uint32_t scope, const char *name)
{
	struct question *question = subject->judge->question;
	struct origin origin = origin_within(subject, scope, ORIGIN_MADE, COST_UNLIKELY);

	if (macro_find(question, name) ||
	    !store_name(subject->body->module->store, name, question->arena)
		     .refs[NAMED_FUNCTION]
		     .count)
		return origin;
	if (subject_call_of_part(subject, scope) || symbol_is_part(subject->call->function.symbol))
		return NO_ORIGIN;
	origin_add_caveat(subject->judge, &origin,
			  (struct caveat){ CAVEAT_MACRO, subject_name(subject, scope), name });
	return origin;
}

/* Asks each piece of code that a call in the source has become. */
static struct origin judge_callees(const struct subject *subject, uint32_t scope,
				   const struct statement *statement, const char *name)
{
	struct arena *arena = subject->judge->question->arena;
	const struct body *body = subject->body->body;
	struct claim claim = { statement, name,
			       *name && subject_calls_by_name(subject, scope, name) };
	origin_vec origins = { 0 };
	bool is_explained = claim.is_named || !*name, relays = false;

	for (uint32_t inner = 1; inner < body->scopes.count; inner++) {
		if (!body_inlines(subject->body, scope, inner) ||
		    !claim_takes(&claim, body_function(subject->body, inner)->name,
				 body->scopes.at[inner].call_line))
			continue;

		struct origin origin = judge_scope(subject, inner);

		vec_push(arena, &origins, origin);
	}
	vec_each (placed, &subject->body->calls) {
		const struct placed_failure *failure = subject_failure_at(subject, placed);

		/* A macro may give the result of a call among its arguments. */
		bool is_argument = failure && !claim.is_named && *name &&
				   statement_has_line(statement, placed->line);

		if (placed->scope != scope ||
		    !(is_argument || claim_takes(&claim, placed->call.callee, placed->line)))
			continue;
		struct origin origin = failure ? judge_failed(subject, failure)
					       : judge_unfailed(subject, scope, &placed->call);

		origin.line = placed->line;
		is_explained |= placed->call.indirect;
		vec_push(arena, &origins, origin);
	}
	vec_each (origin, &origins) {
		is_explained |= origin->kind && origin->surely;
		relays |= origin->relays;
	}
	if (!is_explained) {
		struct origin origin = judge_macro(subject, scope, name);

		vec_push(arena, &origins, origin);
	}

	struct origin best = origin_best(subject, scope, &origins);

	best.relays = relays;
	return best;
}

/* What was read from memory is likely to be the last such error that any function returned. */
static struct origin judge_stored(const struct subject *subject, uint32_t scope,
				  struct tokens memory)
{
	struct judge *judge = subject->judge;
	const struct failed_call *earlier = subject->call->earlier;
	struct origin origin = earlier ? judge_call(judge, earlier) : NO_ORIGIN;
	uint32_t cost = COST_MARGIN;

	vec_each (token, &memory)
		if (name_is_of_error(token->text))
			cost = COST_UNLIKELY;
	if (!origin.kind)
		return origin_within(subject, scope, ORIGIN_READ, cost);
	origin.cost = cost;
	origin.line = 0;
	origin.surely = origin.relays = false;
	origin_add_caveat(judge, &origin,
			  (struct caveat){ CAVEAT_STORED, subject_name(subject, scope),
					   tokens_text(memory, judge->question->arena) });
	return origin;
}

static struct origin judge_source(const struct subject *subject, uint32_t scope,
				  const struct error_flow *flow, const struct error_source *source)
{
	const struct statement *statement = &flow->statements->at[source->statement];
	struct origin origin = NO_ORIGIN;

	switch (source->kind) {
	case FROM_CONSTANT:
		return origin_within(subject, scope, ORIGIN_MADE, 0);
	case FROM_CALL:
		return judge_callees(subject, scope, statement, source->callee);
	case FROM_MEMORY:
		return judge_stored(subject, scope, source->text);
	case FROM_WRITER:
		origin = origin_within(subject, scope, ORIGIN_CALLED, COST_UNLIKELY);
		origin.callee = source->callee;
		break;
	case FROM_PARAMETER:
		break;
	}
	return origin;
}

/* Without a function's statements, its last callee with the error is taken to have given it. */
static struct origin judge_by_returns(const struct subject *subject, uint32_t scope)
{
	const char *name = subject_name(subject, scope);

	vec_each (failure, &subject->failures) {
		uint32_t inner = body_step_toward(subject->body, scope, failure->placed);

		if (inner == NO_SCOPE)
			continue;

		struct origin origin = inner == scope ? judge_failed(subject, failure)
						      : judge_scope(subject, inner);

		if (!origin.kind)
			break;
		if (!failure->callee->jumped &&
		    !symbol_is_of(failure->callee->function.symbol, name))
			origin_add_caveat(subject->judge, &origin,
					  (struct caveat){ CAVEAT_UNSHOWN_LINK, name, NULL });
		origin.relays = false;
		return origin;
	}
	return origin_within(subject, scope, ORIGIN_UNTOLD, COST_UNLIKELY);
}

/* The functions that SYSCALL_DEFINE() puts around a body have that body's line, and only call the
 * next. */
static bool judge_wrapper(const struct subject *subject, uint32_t scope, struct origin *origin)
{
	if (!is_of_system_call_macro(subject_name(subject, scope)) ||
	    starts_with(subject_name(subject, scope), "__do_"))
		return false;
	for (uint32_t inner = 1; inner < subject->body->body->scopes.count; inner++) {
		if (body_inlines(subject->body, scope, inner) &&
		    is_of_system_call_macro(subject_name(subject, inner))) {
			*origin = judge_scope(subject, inner);
			return true;
		}
	}
	vec_each (placed, &subject->body->calls) {
		if (!placed->call.module || !is_of_system_call_macro(placed->call.callee))
			continue;

		const struct placed_failure *failure = subject_failure_at(subject, placed);
		const struct failed_call *unseen =
			failure ? NULL : subject_unseen_call(subject, &placed->call);

		/* A body that is not inlined is notrace, as all of the kernel's `inline` functions
		 * are. */
		*origin = failure ? judge_failed(subject, failure) : NO_ORIGIN;
		if (unseen)
			*origin = judge_call(subject->judge, unseen);
		return true;
	}
	return false;
}

/* Gives an origin for each of the flow's sources, and learns which callees relay an argument. */
static origin_vec judge_sources(const struct subject *subject, uint32_t scope,
				const struct error_flow *flow, string_vec *relays)
{
	struct arena *arena = subject->judge->question->arena;
	origin_vec origins = { 0 };

	vec_each (source, &flow->sources) {
		struct origin origin = judge_source(subject, scope, flow, source);

		if (origin.relays && source->kind == FROM_CALL)
			vec_push(arena, relays, source->callee);
		vec_push(arena, &origins, origin);
	}
	strings_sort_unique(relays);
	return origins;
}

static void take_path(const struct error_flow *flow, const struct error_source *source,
		      struct path path, struct origin *origin)
{
	origin->cost += path.cost;
	origin->surely &= !path.may_handle;
	if (!origin->line)
		origin->line = flow->statements->at[source->statement].text.at->line;
	if (origin->chain.count)
		return;
	origin->statements = flow->statements;
	origin->source = source;
	origin->path = path;
}

/*
 * In `if (f()) return -EINVAL;`, the failure began in `f` if that gave the same error. An inlined
 * `f` is known to have done so only by its steps, and until then it is a rival.
 */
static void look_into_test(const struct subject *subject, uint32_t scope, struct origin *origin)
{
	const struct path *path = &origin->path;
	const struct statement *test = path->branch;

	if (!test || test->kind != STATEMENT_IF || path->edge != WHEN_TRUE ||
	    path->rival_lines.count || test->condition.kind != CLAUSE_LEAF ||
	    !tokens_arguments(test->condition.text).count)
		return;

	struct origin inner = judge_callees(subject, scope, test, test->condition.text.at->text);

	if (!inner.chain.count || inner.cost >= COST_MARGIN + COST_MISMATCH)
		return;
	if (inner.surely || (inner.steps && inner.cost < COST_MARGIN)) {
		inner.cost = origin->cost;
		inner.surely &= !path->may_handle;
		*origin = inner;
	} else if (!inner.steps) {
		origin_add_rival(subject, scope, origin, &inner);
	}
}

static struct origin judge_by_source(const struct subject *subject, uint32_t scope,
				     const struct parsed_function *parsed)
{
	struct arena *arena = subject->judge->question->arena;
	struct error_flow *flow = arena_new(arena, struct error_flow);
	struct evidence evidence = subject_evidence(subject, scope, &parsed->statements);
	uint32_t as_parameter = COST_IMPOSSIBLE, known;
	string_vec relays = { 0 };
	origin_vec origins;

	do {
		known = relays.count;
		if (!error_flow_make(&parsed->text, &parsed->statements, subject->call->error,
				     &relays, arena, flow))
			return judge_by_returns(subject, scope);
		origins = judge_sources(subject, scope, flow, &relays);
	} while (relays.count > known);
	for (uint32_t i = 0; i < origins.count; i++) {
		flow->sources.at[i].has_failed = origins.at[i].surely;
		flow->sources.at[i].is_own =
			origins.at[i].kind == ORIGIN_MADE && !origins.at[i].chain.count;
		vec_each (failed, &evidence.failed)
			if (origins.at[i].surely && failed->line == origins.at[i].line)
				failed->surely = true;
	}
	for (uint32_t i = 0; i < origins.count; i++) {
		const struct error_source *source = &flow->sources.at[i];

		if (!origins.at[i].kind && source->kind != FROM_PARAMETER)
			continue;

		struct path path = path_from(flow, source, &evidence, arena);

		if (source->kind == FROM_PARAMETER)
			as_parameter = path.cost < as_parameter ? path.cost : as_parameter;
		else if (path.cost == COST_IMPOSSIBLE)
			origins.at[i] = NO_ORIGIN;
		else
			take_path(flow, source, path, &origins.at[i]);
		if (origins.at[i].kind && source->kind == FROM_CONSTANT)
			look_into_test(subject, scope, &origins.at[i]);
	}

	struct origin best = origin_best(subject, scope, &origins);

	if (as_parameter + COST_MARGIN <= best.cost)
		best = NO_ORIGIN;
	best.relays = as_parameter != COST_IMPOSSIBLE && as_parameter < best.cost + COST_MARGIN;
	if (best.kind && best.cost >= POOR_FIT + evidence.sightings.count / 2 &&
	    evidence.sightings.count)
		origin_add_caveat(
			subject->judge, &best,
			(struct caveat){ CAVEAT_POOR_FIT, subject_name(subject, scope), NULL });
	return best;
}

static struct origin judge_anew(const struct subject *subject, uint32_t scope)
{
	const struct origin_search *search = subject->judge->search;
	struct site site = { .module = subject->body->module,
			     .body = subject->body->body,
			     .scope = scope };
	struct origin origin;

	if (scope && result_of_site(subject->judge->question, &site) == RESULT_NO_ERROR)
		return NO_ORIGIN;

	const struct placed_call *part = subject_call_of_part(subject, scope);

	/* A part has the rest of the function, and so its result is the function's. */
	if (part && subject_failure_at(subject, part)) {
		origin = judge_failed(subject, subject_failure_at(subject, part));
	} else if (!judge_wrapper(subject, scope, &origin)) {
		const struct parsed_function *parsed =
			bodies_parse(search->bodies, subject->body, scope);

		origin = parsed->statements.count ? judge_by_source(subject, scope, parsed)
						  : judge_by_returns(subject, scope);
	}
	if (origin.kind && scope && subject->steps &&
	    stepping_sees_entry(search->stepping, subject->body, scope) &&
	    !stepped_copy(subject->steps, subject->body, scope))
		origin.cost += COST_MISMATCH;
	return origin_through(subject, scope, origin);
}

static struct origin judge_scope(const struct subject *subject, uint32_t scope)
{
	if (!subject->origins[scope]) {
		struct origin origin = judge_anew(subject, scope);

		subject->origins[scope] =
			arena_copy(subject->judge->question->arena, &origin, sizeof(origin));
	}
	return *subject->origins[scope];
}

static void forget_scopes(struct subject *subject)
{
	subject->origins = arena_array(subject->judge->question->arena, const struct origin *,
				       subject->body->body->scopes.count);
}

/* A function that jumps to another has that one's result, whatever its source says. */
static struct origin judge_jump(const struct subject *subject)
{
	const struct placed_failure *failure = subject->failures.at;
	struct origin origin = judge_failed(subject, failure);

	for (uint32_t scope = failure->placed ? failure->placed->scope : 0; scope;
	     scope = body_caller(subject->body, scope))
		origin = origin_through(subject, scope, origin);
	return origin_through(subject, 0, origin);
}

static struct origin judge_unindexed(struct judge *judge, const struct failed_call *call)
{
	struct origin origin = { .kind = ORIGIN_UNTOLD, .call = call };
	struct link link = { { call->function.symbol, "", 0, false },
			     call->function.module,
			     call->was_seen ? call->error : 0,
			     NULL };

	if (call->callees.count) {
		origin = judge_call(judge, *call->callees.at);
		link.went_on = (*call->callees.at)->went_on;
		if (!origin.kind)
			origin = (struct origin){ .kind = ORIGIN_UNTOLD, .call = call };
		else if (!(*call->callees.at)->jumped)
			origin_add_caveat(judge, &origin,
					  (struct caveat){ CAVEAT_UNSHOWN_LINK,
							   call->function.symbol, NULL });
	}
	ADD_TO(judge->question->arena, &origin.chain, link);
	return origin;
}

static struct origin judge_body(struct judge *judge, const struct failed_call *call)
{
	struct subject subject = { judge, call,
				   bodies_examine(judge->search->bodies, &call->function),
				   .steps = NULL };
	bool has_failed = call->was_seen || call->callees.count;
	bool all_placed = true;

	if (!subject.body)
		return judge_unindexed(judge, call);
	forget_scopes(&subject);
	if (call->was_seen)
		subject.steps =
			stepping_failed_call(judge->search->stepping, subject.body, call->error);
	vec_each (callee, &call->callees) {
		vec_push(judge->question->arena, &subject.failures,
			 (struct placed_failure){ *callee, call_of_callee(subject.body, *callee) });
		all_placed &= vec_last(&subject.failures)->placed != NULL;
	}
	if (call->callees.count && (*call->callees.at)->jumped &&
	    !judge_call(judge, *call->callees.at).relays)
		return judge_jump(&subject);

	struct origin origin = all_placed ? judge_scope(&subject, 0) : NO_ORIGIN;

	/* Steps that fit no path are no reason to pass over the source too. */
	if (!origin.kind && !origin.relays && all_placed && subject.steps && call->callees.count) {
		subject.steps = NULL;
		forget_scopes(&subject);
		origin = judge_scope(&subject, 0);
	}

	if (!origin.kind && !origin.relays && has_failed)
		origin = origin_through(&subject, 0, judge_by_returns(&subject, 0));
	if (has_failed && origin.kind)
		origin.cost = 0;
	return origin;
}

static struct origin judge_call(struct judge *judge, const struct failed_call *call)
{
	uint32_t number = judge->judged.count;

	vec_each (known, &judge->judged)
		if (known->call == call)
			return known->origin;
	vec_push(judge->question->arena, &judge->judged, (struct judged_call){ call, NO_ORIGIN });

	struct origin origin = judge_body(judge, call);

	return judge->judged.at[number].origin = origin;
}

/* A function that can only have returned its argument got the error from its caller. */
static struct origin judge_caller(struct judge *judge, const struct failed_call *call)
{
	struct origin origin = { .kind = ORIGIN_PASSED,
				 .call = call,
				 .callee = call->function.symbol };

	vec_each (frame, &call->call.frames)
		vec_push(judge->question->arena, &origin.chain,
			 (struct link){ .frame = *frame, .module = call->call.module });
	if (!origin.chain.count)
		return judge_unindexed(judge, call);

	/* Calls that differ only in their arguments may share one instruction, and so its line. */
	origin.chain.at->frame.line = 0;
	return origin;
}

struct origin origin_find(const struct origin_search *search, const struct failed_call *call)
{
	struct judge judge = { .search = search, .question = search->bodies->question };
	struct origin origin = judge_call(&judge, call);

	/* A function that returned its argument was given an error that came before. */
	for (const struct failed_call *earlier = call->earlier; earlier && !origin.kind;
	     earlier = earlier->earlier) {
		origin = judge_call(&judge, earlier);
		origin_add_caveat(
			&judge, &origin,
			(struct caveat){ CAVEAT_UNSHOWN_LINK, call->function.symbol, NULL });
	}
	return origin.kind ? origin : judge_caller(&judge, call);
}
