/*
 * Hits alone do not give the path, since the optimiser leaves some lines no probe, and gives others
 * false hits. So this walks the statements as the function could have, and pairs them with the hits
 * in order, as a diff pairs lines. A probed statement without a hit has a cost, as has a hit
 *without its statement, and a branch against the values that were read. The cheapest walk wins:
 *
 *	err = -EINVAL;		no probe
 *	if (a)			hit
 *		goto out;	no probe
 *	if (b)			probed, but no hit
 *		goto out;	no probe
 *
 * The walk through `if (a)` to `out` is free, and that through `if (b)` is not. A walk also keeps
 * track of the variables that have the error, so it takes `if (err)` only one way, and it counts
 * only if it returns the error from the source in question.
 */
#include "query/flow/paths.h"

/* Walks that cost so much more than the best one are given up. */
enum { BEAM = 5 * COST_MISMATCH };

/* Before the last so many hits, only the last round of each loop counts. */
enum { LAST_HITS = 32 };

enum { MOST_WALKS = 48 }; /* at one statement */

/* A search that takes more is given up, and rules nothing out. */
enum { MOST_PASSES = 1000000 };

/* How far one walk has come. It is at the start of a statement. */
struct walk {
	uint32_t holders;      /* the variables that have the error from the source in question */
	uint32_t known;	       /* those that have the error, from whatever source */
	uint32_t failed;       /* which of the failed calls it has passed */
	uint32_t branch, edge; /* that decided so far; the entry if none has */
	uint32_t flags;
	uint32_t cost;
	bool has_gone_on; /* without a hit */
};

enum {
	PRECEDES = 1, /* the branch came before the source */
	SETTLED = 2,  /* a jump from within the branch has taken the error away */
};

typedef VEC(struct walk) walk_vec;

struct escape {
	uint32_t holders;
	bool possible;
};

typedef VEC(struct escape) escape_vec;

struct search {
	const struct error_flow *flow;
	const statement_vec *statements;
	const struct error_source *source;
	const struct evidence *evidence;
	struct arena *arena;
	struct arena *passing;		/* is emptied after each statement */
	struct arena *of_layer, *spare; /* a layer is needed only to make the next */
	uint32_t passes;
	uint32_t *silence;   /* for each statement: the cost of passing it without a hit */
	escape_vec *escapes; /* for each statement */

	/* For each statement, the walks that have used up the same number of hits: */
	walk_vec *layer;
	bool *changed;	/* those of that statement have not been taken on yet */
	uint32_t least; /* of their costs */

	walk_vec finished; /* by returning the error from the source */
	walk_vec handled;  /* by returning something else */
};

struct knowledge {
	const struct error_flow *flow;
	uint32_t known;
};

static enum truth truth_by_error(const void *context, const struct clause *leaf)
{
	const struct knowledge *knowledge = context;

	if (!knowledge->known)
		return TRUTH_UNKNOWN;
	return error_flow_truth(knowledge->flow, knowledge->known, leaf->text);
}

static bool can_have(const struct search *search, const struct clause *condition, uint32_t known,
		     bool outcome)
{
	struct knowledge knowledge = { search->flow, known };

	return clause_truth(condition, (struct leaf_truths){ truth_by_error, &knowledge }) !=
	       truth_of(!outcome);
}

static bool guards_allow(const struct search *search, const struct guard *guard, uint32_t known)
{
	for (; guard; guard = guard->outer)
		if (!can_have(search, &guard->condition, known, guard->outcome))
			return false;
	return true;
}

static bool is_test(const struct statement *statement)
{
	return statement->kind == STATEMENT_IF || statement->kind == STATEMENT_LOOP;
}

static bool edge_is_open(const struct search *search, const struct statement *statement,
			 uint32_t edge, uint32_t known)
{
	return !is_test(statement) ||
	       can_have(search, &statement->condition, known, edge == WHEN_TRUE);
}

static struct walk with_value(struct walk walk, uint32_t target, bool holds, bool is_error)
{
	uint32_t bit = UINT32_C(1) << target;

	walk.holders = holds ? walk.holders | bit : walk.holders & ~bit;
	walk.known = holds || is_error ? walk.known | bit : walk.known & ~bit;
	return walk;
}

static void add_outcomes(const struct search *search, const struct assignment *assignment,
			 struct walk walk, bool fails, walk_vec *outcomes)
{
	uint32_t target = assignment->target;
	bool may_be_other = true;

	if (assignment->optional)
		vec_push(search->passing, outcomes, walk);
	vec_each (alternative, &assignment->alternatives) {
		uint32_t number = alternative->number;
		bool holds, is_error;

		if (!guards_allow(search, alternative->guard, walk.known))
			continue;
		if (alternative->is_variable) {
			holds = walk.holders >> number & 1;
			is_error = walk.known >> number & 1;
		} else {
			const struct error_source *source = &search->flow->sources.at[number];

			is_error = source->kind == FROM_CONSTANT ||
				   (fails && (source->has_failed || source == search->source));
			holds = source == search->source;
		}
		vec_push(search->passing, outcomes, with_value(walk, target, holds, is_error));

		/* In `a ?: b`, an error in `a` is the result. */
		if (is_error && !alternative->guard)
			may_be_other = false;
		if (alternative->guard && !alternative->guard->outer &&
		    !can_have(search, &alternative->guard->condition, walk.known,
			      !alternative->guard->outcome))
			may_be_other = false;
	}
	if (may_be_other)
		vec_push(search->passing, outcomes, with_value(walk, target, false, false));
}

/* Gives what a statement's assignments can make of a walk. `fails` says that its call fails. */
static walk_vec run_statement(const struct search *search, uint32_t number, struct walk walk,
			      bool fails)
{
	walk_vec walks = { 0 };

	vec_push(search->passing, &walks, walk);
	vec_each (assignment, &search->flow->assignments[number]) {
		walk_vec outcomes = { 0 };

		vec_each (before, &walks)
			if (outcomes.count < MOST_WALKS)
				add_outcomes(search, assignment, *before, fails, &outcomes);
		walks = outcomes;
	}
	return walks;
}

struct place {
	uint32_t statement, holders;
};

/* Whether some way from a statement on returns anything but the error from the source. */
static bool find_escape(const struct search *search, struct place start)
{
	u64_vec *visits = arena_array(search->passing, u64_vec, search->statements->count);
	VEC(struct place) places = { 0 };

	vec_push(search->passing, &places, start);
	while (places.count) {
		struct place place = places.at[--places.count];
		const struct statement *statement = &search->statements->at[place.statement];
		bool visited = false;

		vec_each (holders, &visits[place.statement])
			visited |= *holders == place.holders;
		if (visited)
			continue;
		vec_push(search->passing, &visits[place.statement], place.holders);

		walk_vec walks =
			run_statement(search, place.statement,
				      (struct walk){ place.holders, place.holders, .cost = 0 },
				      place.statement == search->source->statement);

		vec_each (walk, &walks) {
			if (statement->kind == STATEMENT_RETURN &&
			    !(walk->holders >> RESULT_CARRIER))
				return true;
			for (uint32_t edge = 0; edge < statement->next.count; edge++)
				if (edge_is_open(search, statement, edge, walk->holders))
					vec_push(search->passing, &places,
						 (struct place){ (uint32_t)statement->next.at[edge],
								 walk->holders });
		}
	}
	return false;
}

static bool can_escape(struct search *search, struct place start)
{
	vec_each (escape, &search->escapes[start.statement])
		if (escape->holders == start.holders)
			return escape->possible;

	void *mark = arena_mark(search->passing);
	bool possible = find_escape(search, start);

	arena_rewind(search->passing, mark);
	vec_push(search->arena, &search->escapes[start.statement],
		 (struct escape){ start.holders, possible });
	return possible;
}

static bool passes_by(const struct search *search, uint32_t branch, uint32_t edge)
{
	return !statement_is_within(search->statements,
				    (uint32_t)search->statements->at[branch].next.at[edge], branch);
}

/* Makes a branch the one that decided, if another of its outcomes could have led elsewhere. */
static struct walk weigh_branch(struct search *search, struct walk walk, uint32_t number,
				uint32_t edge)
{
	const struct statement *statement = &search->statements->at[number];

	if (statement->next.count < 2 || walk.flags & SETTLED)
		return walk;
	for (uint32_t other = 0; other < statement->next.count; other++) {
		if (other != edge && edge_is_open(search, statement, other, walk.known) &&
		    can_escape(search, (struct place){ (uint32_t)statement->next.at[other],
						       walk.holders })) {
			walk.branch = number;
			walk.edge = edge;
			walk.flags = walk.holders ? 0 : PRECEDES;
			break;
		}
	}
	return walk;
}

/* Whether a walk takes the error straight from the branch that decided to the clean-up. */
static bool leaves_with_error(const struct search *search, struct walk walk, uint32_t number)
{
	return search->statements->at[number].kind == STATEMENT_JUMP && walk.holders &&
	       walk.branch && statement_is_within(search->statements, number, walk.branch) &&
	       token_is(search->statements->at[number].text, 0, "goto");
}

/* True if the walk is new there, or cheaper than its like. With many, their branches do not tell
 * them apart. */
static bool keep(struct arena *arena, walk_vec *walks, struct walk walk)
{
	size_t telling = walks->count < MOST_WALKS ? offsetof(struct walk, cost)
						   : offsetof(struct walk, branch);

	vec_each (known, walks) {
		if (memcmp(known, &walk, telling) != 0)
			continue;
		if (known->cost <= walk.cost)
			return false;
		*known = walk;
		return true;
	}
	if (walks->count == 8 * MOST_WALKS)
		return false;
	vec_push(arena, walks, walk);
	return true;
}

static void arrive(struct search *search, uint32_t statement, struct walk walk)
{
	walk.has_gone_on = false;
	if (walk.cost > search->least + BEAM ||
	    !keep(search->of_layer, &search->layer[statement], walk))
		return;
	search->changed[statement] = true;
	if (walk.cost < search->least)
		search->least = walk.cost;
}

/* Gives a bit for each of the evidence's failed calls that the statement has. */
static uint32_t failed_calls_in(const struct search *search, const struct statement *statement,
				bool surely)
{
	uint32_t calls = 0;

	for (uint32_t i = 0; i < search->evidence->failed.count; i++) {
		const struct failed_line *call = &search->evidence->failed.at[i];

		if (statement_has_line(statement, call->line) && (call->surely || !surely))
			calls |= UINT32_C(1) << i;
	}
	return calls;
}

/* The truth of a leaf in a condition whose only call has failed. */
static enum truth truth_by_failure(const void *condition, const struct clause *leaf)
{
	struct tokens whole = ((const struct clause *)condition)->text;
	unsigned calls = 0;

	for (uint32_t i = 0; i < whole.count; i++)
		if (token_is_name(whole, i) && token_is(whole, i + 1, "("))
			calls++;
	return calls == 1 && tokens_arguments(leaf->text).count ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

static void leave(struct search *search, uint32_t number, struct walk walk,
		  const struct sighting *sighting, bool fails)
{
	const struct statement *statement = &search->statements->at[number];
	enum truth seen = TRUTH_UNKNOWN, sure = TRUTH_UNKNOWN;

	if (statement->kind == STATEMENT_RETURN && walk.holders >> RESULT_CARRIER)
		keep(search->arena, &search->finished, walk);
	if (!statement->next.count && !(walk.known >> RESULT_CARRIER))
		keep(search->arena, &search->handled,
		     (struct walk){ .failed = walk.failed, .cost = walk.cost });
	if (!walk.holders)
		walk.flags &= ~(uint32_t)SETTLED;
	if (leaves_with_error(search, walk, number))
		walk.flags |= SETTLED;
	if (statement->kind == STATEMENT_IF && sighting && sighting->truths.of)
		seen = clause_truth(&statement->condition, sighting->truths);
	if (statement->kind == STATEMENT_IF && fails)
		sure = clause_truth(
			&statement->condition,
			(struct leaf_truths){ truth_by_failure, &statement->condition });
	for (uint32_t edge = 0; edge < statement->next.count; edge++) {
		if (!edge_is_open(search, statement, edge, walk.known) ||
		    sure == truth_of(edge != WHEN_TRUE))
			continue;

		struct walk next =
			search->source->is_own ? weigh_branch(search, walk, number, edge) : walk;

		if (seen == truth_of(edge != WHEN_TRUE))
			next.cost += COST_CONTRADICTED;
		arrive(search, (uint32_t)statement->next.at[edge], next);
	}
}

/* Takes a walk through a statement, which has that hit, or else none. */
static void pass(struct search *search, uint32_t number, struct walk walk,
		 const struct sighting *sighting)
{
	const struct statement *statement = &search->statements->at[number];
	uint32_t sure = failed_calls_in(search, statement, true);

	if (++search->passes > MOST_PASSES)
		return;
	walk.failed |= failed_calls_in(search, statement, false) & ~sure;

	void *mark = arena_mark(search->passing);
	walk_vec walks = run_statement(search, number, walk, false);

	/* A call that was seen to fail is the source only in the round in which it fails. */
	vec_each (after, &walks)
		if (!sure || search->source->kind != FROM_CALL ||
		    number != search->source->statement || !(after->holders & ~walk.holders))
			leave(search, number, *after, sighting, false);
	walk.failed |= sure;
	walks = sure ? run_statement(search, number, walk, true) : (walk_vec){ 0 };
	vec_each (after, &walks)
		leave(search, number, *after, sighting, true);
	arena_rewind(search->passing, mark);
}

/* The compiler often takes a path that has an error straight past a test of that, and past its
 * jump. */
static bool is_threaded(const struct search *search, uint32_t number, struct walk walk)
{
	const struct statement *statement = &search->statements->at[number];

	if (statement->kind == STATEMENT_JUMP || statement->kind == STATEMENT_RETURN)
		statement = &search->statements->at[statement->parent];
	return statement->kind == STATEMENT_IF && search->silence[number] &&
	       !(edge_is_open(search, statement, WHEN_TRUE, walk.known) &&
		 edge_is_open(search, statement, WHEN_FALSE, walk.known));
}

/* Most statements lead to later ones, so few sweeps from first to last take all walks on. */
static void walk_without_hits(struct search *search)
{
	for (bool again = true; again;) {
		again = false;
		for (uint32_t number = 0; number < search->statements->count; number++) {
			if (!search->changed[number])
				continue;
			search->changed[number] = false;
			again = true;
			for (uint32_t i = 0; i < search->layer[number].count; i++) {
				struct walk walk = search->layer[number].at[i];

				if (walk.has_gone_on)
					continue;
				search->layer[number].at[i].has_gone_on = true;
				walk.cost += is_threaded(search, number, walk)
						     ? 0
						     : search->silence[number];
				pass(search, number, walk, NULL);
			}
		}
	}
}

/* Each walk uses the hit up: with its statement, or as a false one. */
static void take_sighting(struct search *search, const struct sighting *sighting)
{
	uint32_t penalty = sighting->unsure ? 0 : COST_MISMATCH;
	walk_vec *before = search->layer;
	struct arena *of_before = search->of_layer;

	search->of_layer = search->spare;
	search->spare = of_before;
	arena_free(search->of_layer);
	arena_init(search->of_layer);
	search->layer = arena_array(search->of_layer, walk_vec, search->statements->count);
	search->least = COST_IMPOSSIBLE;
	vec_each (walk, &search->finished)
		walk->cost += penalty;
	vec_each (walk, &search->handled)
		walk->cost += penalty;
	for (uint32_t number = 0; number < search->statements->count; number++) {
		vec_each (walk, &before[number]) {
			struct walk waiting = *walk;

			if (statement_has_line(&search->statements->at[number], sighting->line))
				pass(search, number, *walk, sighting);
			waiting.cost += penalty;
			arrive(search, number, waiting);
		}
	}
}

/* Leaves out hits that no statement has, repeats within a statement, and early rounds of loops. */
static sighting_vec telling_sightings(const struct search *search)
{
	const sighting_vec *all = &search->evidence->sightings;
	const struct statement *previous = NULL;
	sighting_vec kept = { 0 };

	for (uint32_t i = 0; i < all->count; i++) {
		const struct statement *statement =
			statement_on_line(search->statements, all->at[i].line);

		if (!statement || (statement == previous && !vec_last(&kept)->unsure))
			continue;
		previous = statement;
		for (uint32_t k = 0; all->count - i > LAST_HITS && k < kept.count; k++)
			if (kept.at[k].line == all->at[i].line)
				kept.count = k;
		vec_push(search->arena, &kept, all->at[i]);
	}
	return kept;
}

/* A loop's head has hits only for some of its parts, and a line's hit is its first statement's. */
static uint32_t cost_of_silence(const struct search *search, const struct statement *statement)
{
	uint32_t line = statement->text.count ? statement->text.at->line : 0;

	if (statement->kind == STATEMENT_LOOP || token_is(statement->text, 0, "for") ||
	    !u64s_have(&search->evidence->probed, line) ||
	    statement_on_line(search->statements, line) != statement)
		return 0;
	if (statement->kind == STATEMENT_JUMP || statement->kind == STATEMENT_RETURN)
		return COST_UNSEEN_JUMP;
	return COST_MISMATCH;
}

static struct path best_path(const struct search *search, uint32_t all_failed)
{
	const struct walk *best = NULL;
	struct path path = { .cost = COST_IMPOSSIBLE };

	/* Of two that fit as well, the earlier branch has passed fewer statements unseen. */
	vec_each (walk, &search->finished)
		if (walk->failed == all_failed &&
		    (!best || walk->cost < best->cost ||
		     (walk->cost == best->cost && walk->branch < best->branch)))
			best = walk;
	if (!best)
		return path;
	path.cost = best->cost;
	vec_each (walk, &search->handled)
		if (walk->failed == all_failed && walk->cost < best->cost + COST_MARGIN)
			path.may_handle = true;
	if (best->branch) {
		path.branch = &search->statements->at[best->branch];
		path.edge = best->edge;
		path.passed_by = passes_by(search, best->branch, best->edge);
		path.precedes = best->flags & PRECEDES;
	}
	vec_each (walk, &search->finished)
		if (walk->failed == all_failed && walk->cost < best->cost + COST_MARGIN &&
		    walk->branch && walk->branch != best->branch)
			vec_push(search->arena, &path.rival_lines,
				 search->statements->at[walk->branch].text.at->line);
	u64s_sort_unique(&path.rival_lines);
	return path;
}

struct path path_from(const struct error_flow *flow, const struct error_source *source,
		      const struct evidence *evidence, struct arena *arena)
{
	uint32_t count = flow->statements->count, all_failed = 0;
	struct arena scratch[1], passing[1], of_layer[1], spare[1];

	arena_init(scratch);
	DEFER(arena_free, scratch);
	arena_init(passing);
	DEFER(arena_free, passing);
	arena_init(of_layer);
	DEFER(arena_free, of_layer);
	arena_init(spare);
	DEFER(arena_free, spare);

	struct search search = { .flow = flow,
				 .statements = flow->statements,
				 .source = source,
				 .evidence = evidence,
				 .arena = scratch,
				 .passing = passing,
				 .of_layer = of_layer,
				 .spare = spare,
				 .silence = arena_array(scratch, uint32_t, count),
				 .escapes = arena_array(scratch, escape_vec, count),
				 .layer = arena_array(of_layer, walk_vec, count),
				 .changed = arena_array(scratch, bool, count) };
	sighting_vec sightings = telling_sightings(&search);

	for (uint32_t i = 0; i < count; i++) {
		search.silence[i] = cost_of_silence(&search, &flow->statements->at[i]);
		all_failed |= failed_calls_in(&search, &flow->statements->at[i], false);
	}
	arrive(&search, 0, (struct walk){ 0 });
	walk_without_hits(&search);
	vec_each (sighting, &sightings) {
		take_sighting(&search, sighting);
		walk_without_hits(&search);
	}
	if (search.passes > MOST_PASSES)
		return (struct path){ .may_handle = true };

	struct path path = best_path(&search, all_failed);

	vec_detach(arena, &path.rival_lines);
	return path;
}
