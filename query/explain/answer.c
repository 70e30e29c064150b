#include "query/explain/answer.h"

#include "query/explain/decision.h"
#include "query/explain/operands.h"
#include "query/sites/symbols.h"

static datum_vec operands_at(const struct step *step, struct arena *arena)
{
	datum_vec operands = { 0 };

	for (uint32_t i = 0;
	     step && !step->unsure && step->operands && i < step->operands->texts.count; i++) {
		struct datum value = step->operand_values.at[i];

		value.name = tokens_text(step->operands->texts.at[i], arena);
		if (datum_is_known(&value))
			vec_push(arena, &operands, value);
	}
	return operands;
}

static void quote_branch(const struct origin *origin, struct quote *quote)
{
	const struct path *path = &origin->path;
	const struct statement *branch = path->branch;
	const struct step *step = step_of_statement(origin->steps, branch);

	quote->branch = branch;
	quote->outcome = path->edge == WHEN_TRUE;
	quote->source_follows = path->passed_by && path->precedes;
	if (branch->kind == STATEMENT_SWITCH)
		quote->label = origin->statements->at[branch->next.at[path->edge]].text;
	if (branch->kind != STATEMENT_IF || !step || step->unsure)
		return;

	struct leaf_truths truths = step_truths(step);
	const struct clause *reason = clause_reason(&branch->condition, quote->outcome, truths);

	if (reason != &branch->condition &&
	    clause_truth(&branch->condition, truths) != truth_of(!quote->outcome))
		quote->held = reason->text;
}

static void quote_source(struct origin *origin, struct quote *quote, struct arena *arena)
{
	quote->source = &origin->statements->at[origin->source->statement];
	quote->rival_lines = origin->path.rival_lines;
	quote->error_seen = origin->kind == ORIGIN_MADE;
	if (origin->kind == ORIGIN_MADE && origin->path.branch && !origin->source->is_guarded)
		quote_branch(origin, quote);

	const struct statement *tested = quote->branch ? quote->branch : quote->source;
	const struct statement *named = quote->source_follows ? quote->source : tested;

	quote->step = step_of_statement(origin->steps, named);
	quote->operands = operands_at(step_of_statement(origin->steps, tested), arena);
	origin->chain.at->frame.line = named->text.at->line;
	vec_detach(arena, &quote->rival_lines);
	if (origin->steps || !quote->rival_lines.count)
		return;

	/* Without steps, none of them is likelier than the others. */
	vec_push(arena, &quote->rival_lines, named->text.at->line);
	*quote = (struct quote){ .rival_lines = quote->rival_lines };
	origin->chain.at->frame.line = 0;
}

static struct link link_of_scope(const struct examined_body *body, uint32_t scope, uint32_t line)
{
	const struct function *function = body_function(body, scope);

	return (struct link){ .frame = { function->name,
					 store_path_of(body->module->store, function->file), line,
					 scope != 0 },
			      .module = body->module->object.name };
}

/* Puts the copies that were inlined into the origin, from that of a call outward, before the chain.
 */
static void deepen_chain(struct origin *origin, const struct stepped_call *call, uint32_t line,
			 struct arena *arena)
{
	const struct examined_body *body = origin->body;
	uint32_t scope = call->entry ? scope_call(body->body, call->entry->probe->site.scope)
				     : origin->scope;
	link_vec chain = { 0 };

	for (; scope && scope != origin->scope; scope = body_caller(body, scope)) {
		vec_push(arena, &chain, link_of_scope(body, scope, line));
		line = body->body->scopes.at[scope].call_line;
	}
	origin->chain.at->frame.line = line;
	vec_each (link, &origin->chain)
		vec_push(arena, &chain, *link);
	origin->chain = chain;
}

static void quote_steps(struct answer *answer, const struct stepped_call *steps,
			struct arena *arena)
{
	struct decision decision = decision_of(steps, answer->origin.call->error);

	if (!decision.step)
		return;

	const string_vec *lines = &decision.call->function->source.lines;

	answer->quote = (struct quote){ .step = decision.step,
					.is_inferred = true,
					.error_seen = decision.seen };
	if (decision.step->line - 1 < lines->count)
		answer->quote.line_text = text_trimmed(arena, lines->at[decision.step->line - 1]);
	deepen_chain(&answer->origin, decision.call, decision.step->line, arena);
}

static void add_links(link_vec *links, const struct position *position, struct arena *arena)
{
	vec_each (frame, &position->frames)
		vec_push(arena, links,
			 (struct link){ .frame = *frame, .module = position->module });
	if (!position->frames.count)
		vec_push(arena, links,
			 (struct link){ .frame = { position->symbol, "", 0, false },
					.module = position->module });
}

/* Gives a store's callers, with those that have left no frame since they ended with a jump. */
static position_vec storers_of(const struct stored_error *store, struct bodies *bodies)
{
	struct question *question = bodies->question;
	position_vec storers = { 0 };

	vec_each (caller, &store->callers) {
		const struct examined_body *body = bodies_examine(bodies, caller);
		const struct placed_call *placed =
			body ? body_call_before(body, caller->address) : NULL;

		if (placed && placed->call.module &&
		    (!storers.count ||
		     !symbol_is_of(vec_last(&storers)->symbol, placed->call.callee))) {
			struct position jumper = position_of_address(question, placed->call.module,
								     placed->call.target);

			vec_each (frame, &jumper.frames)
				frame->line = 0;
			vec_push(question->arena, &storers, jumper);
		}
		vec_push(question->arena, &storers, *caller);
	}
	return storers;
}

static bool only_reports(const char *function)
{
	return ends_with(function, "_error_report") || ends_with(function, "_with_error") ||
	       ends_with(function, "_set_wb_err") || text_is(function, "mapping_set_error");
}

/* Quotes the one statement of the storing function that has the error's name, if there is one. */
static void quote_store(struct answer *answer, const struct position *storer, struct bodies *bodies)
{
	struct examined_body *body = bodies_examine(bodies, storer);
	struct frame *frame = &answer->origin.chain.at->frame;
	const statement_vec *statements = NULL;
	struct quote quote = { .error_seen = true };

	for (uint32_t scope = 0; body && scope < body->body->scopes.count && !statements; scope++)
		if (text_is(body_function(body, scope)->name, frame->function))
			statements = &bodies_parse(bodies, body, scope)->statements;
	for (uint32_t i = 0; statements && i < statements->count; i++) {
		if (statements->at[i].kind != STATEMENT_PLAIN ||
		    !tokens_name_error(statements->at[i].text, answer->failure->error))
			continue;
		if (quote.source)
			return;
		quote.source = &statements->at[i];
	}
	if (!quote.source)
		return;

	const struct statement *parent = &statements->at[quote.source->parent];

	if (parent->kind == STATEMENT_JOINT && parent->text.count) {
		quote.label = parent->text;
		quote.branch = &statements->at[parent->parent];
	}
	frame->line = quote.source->text.at->line;
	answer->quote = quote;
}

static void follow_store(struct answer *answer, struct bodies *bodies)
{
	struct arena *arena = bodies->question->arena;
	position_vec storers = storers_of(answer->failure->store, bodies);
	struct origin origin = { .kind = ORIGIN_READ };
	const struct position *first = NULL;

	vec_each (storer, &storers) {
		add_links(&origin.chain, storer, arena);
		while (origin.chain.count && only_reports(origin.chain.at->frame.function))
			vec_remove(&origin.chain, 0);
		if (!first && origin.chain.count)
			first = storer;
	}
	if (!first)
		return;

	/* That its socket had this error does not show that the call read it there. */
	bool was_read = answer->failure->kind == REPORT_SOCKET_ERROR ||
			(answer->origin.kind == ORIGIN_READ && !answer->origin.caveats.count);

	answer->origin = origin;
	answer->was_stored = true;
	answer->quote = (struct quote){ 0 };
	answer->suspects = (struct suspects){ 0 };
	quote_store(answer, first, bodies);
	answer->is_certain = was_read && answer->quote.source;
}

static link_vec earlier_links(const struct failed_call *origin, struct arena *arena)
{
	link_vec links = { 0 };

	for (const struct failed_call *call = origin->other; call;
	     call = call->callees.count ? *call->callees.at : NULL) {
		struct link link = { .frame = { call->function.symbol, "", 0, false },
				     .module = call->function.module,
				     .error = call->was_seen ? call->error : 0 };

		if (call->function.frames.count)
			link.frame.path = vec_last(&call->function.frames)->path;
		vec_push(arena, &links, link);
	}
	return links;
}

void answer_conclude(struct answer *answer, struct bodies *bodies)
{
	struct arena *arena = bodies->question->arena;
	struct origin *origin = &answer->origin;

	vec_detach(arena, &origin->chain);
	if (origin->source)
		quote_source(origin, &answer->quote, arena);
	else if (origin->kind && (origin->steps || answer->steps))
		quote_steps(answer, origin->steps ? origin->steps : answer->steps, arena);
	if (origin->kind)
		answer->earlier = earlier_links(origin->call, arena);
	answer->is_certain = origin_is_certain(origin);
	if (answer->failure->store && !answer->is_certain)
		follow_store(answer, bodies);
	u64s_sort_unique(&answer->quote.rival_lines);
}
