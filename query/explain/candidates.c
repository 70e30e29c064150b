#include "query/explain/candidates.h"

void origin_add_caveat(const struct judge *judge, struct origin *origin, struct caveat caveat)
{
	vec_each (known, &origin->caveats)
		if (known->kind == caveat.kind && text_is(known->function, caveat.function))
			return;
	ADD_TO(judge->question->arena, &origin->caveats, caveat);
}

static void add_wish(const struct judge *judge, struct origin *origin, struct step_wish wish)
{
	vec_each (known, &origin->wishes)
		if (known->body == wish.body && known->scope == wish.scope)
			return;
	ADD_TO(judge->question->arena, &origin->wishes, wish);
}

struct origin origin_through(const struct subject *subject, uint32_t scope, struct origin origin)
{
	const struct function *function = body_function(subject->body, scope);
	struct link link = { .frame = { subject_name(subject, scope),
					store_path_of(subject->body->module->store, function->file),
					origin.line, scope != 0 },
			     .module = subject->call->function.module,
			     .error =
				     !scope && subject->call->was_seen ? subject->call->error : 0 };

	if (!origin.kind)
		return origin;
	vec_each (callee, &subject->call->callees)
		if (!scope && !link.went_on)
			link.went_on = (*callee)->went_on;
	ADD_TO(subject->judge->question->arena, &origin.chain, link);
	origin.line = subject->body->body->scopes.at[scope].call_line;
	return origin;
}

struct origin origin_within(const struct subject *subject, uint32_t scope, enum origin_kind kind,
			    uint32_t cost)
{
	struct origin origin = {
		.kind = kind,
		.call = subject->call,
		.body = subject->body,
		.scope = scope,
		.has_source = bodies_parse(subject->judge->search->bodies, subject->body, scope)
				      ->has_source,
		.steps = subject->steps ? stepped_copy(subject->steps, subject->body, scope) : NULL,
		.cost = cost
	};

	if (subject->call->was_seen)
		add_wish(subject->judge, &origin, (struct step_wish){ subject->body, scope });
	return origin;
}

static const char *function_of(const struct origin *origin, const char *own)
{
	if (origin->kind == ORIGIN_CALLED && !origin->chain.count)
		return *origin->callee ? origin->callee : "a call through a pointer";
	return origin->chain.count ? origin->chain.at->frame.function : own;
}

/* Of two that fit as well, one that was seen to fail comes first, and then an error's own name. */
static bool is_better(const struct origin *origin, const struct origin *best)
{
	if (origin->cost != best->cost)
		return origin->cost < best->cost;
	if ((origin->call->was_seen && origin->surely) != (best->call->was_seen && best->surely))
		return origin->surely;
	return origin->kind < best->kind;
}

void origin_add_rival(const struct subject *subject, uint32_t scope, struct origin *best,
		      const struct origin *rival)
{
	const struct judge *judge = subject->judge;
	const char *own = subject_name(subject, scope);

	if (!text_is(function_of(rival, own), function_of(best, own)) || rival->kind != best->kind)
		origin_add_caveat(judge, best,
				  (struct caveat){ CAVEAT_RIVAL, function_of(rival, own), own });
	else if (rival->source && rival->statements == best->statements &&
		 rival->source->statement != best->source->statement)
		ADD_TO(judge->question->arena, &best->path.rival_lines,
		       rival->chain.count ? rival->chain.at->frame.line : rival->line);
	vec_each (caveat, &rival->caveats)
		origin_add_caveat(judge, best, *caveat);
	vec_each (wish, &rival->wishes)
		add_wish(judge, best, *wish);
	if (subject->call->was_seen)
		add_wish(judge, best, (struct step_wish){ subject->body, scope });
}

struct origin origin_best(const struct subject *subject, uint32_t scope, const origin_vec *origins)
{
	const struct origin *first = NULL;

	vec_each (origin, origins)
		if (origin->kind && (!first || is_better(origin, first)))
			first = origin;
	if (!first)
		return NO_ORIGIN;

	struct origin best = *first;

	vec_each (rival, origins) {
		if (rival == first || !rival->kind || rival->cost >= best.cost + COST_MARGIN)
			continue;
		origin_add_rival(subject, scope, &best, rival);
	}
	return best;
}
