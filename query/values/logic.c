#include "query/values/logic.h"

#include "query/values/integers.h"

static struct integer truth_of(const struct condition *condition)
{
	return (struct integer){ condition->term, 4, true };
}

static const struct term *combined_term(struct arena *arena, const struct condition *condition)
{
	const struct condition *left = condition->left, *right = condition->right;

	if (!left->term || (right && !right->term))
		return NULL;
	if (right)
		return integer_join(arena, condition->kind == CONDITION_BOTH, truth_of(left),
				    truth_of(right))
			.term;
	if (condition->kind == CONDITION_NOT)
		return integer_not(arena, truth_of(left)).term;
	return left->term;
}

const struct condition *condition_combine(struct arena *arena, struct condition condition)
{
	condition.term = combined_term(arena, &condition);
	condition.why_lacking = condition.left->why_lacking;
	if (!condition.why_lacking && condition.right)
		condition.why_lacking = condition.right->why_lacking;
	return arena_copy(arena, &condition, sizeof(condition));
}

static const struct condition *wrapped(struct arena *arena, enum condition_kind kind,
				       const struct condition *inner)
{
	return condition_combine(
		arena,
		(struct condition){ .kind = kind, .spelling = inner->spelling, .left = inner });
}

static const struct condition *joined(struct arena *arena, const struct condition *left,
				      const struct condition *right)
{
	return condition_combine(
		arena,
		(struct condition){ .kind = CONDITION_BOTH,
				    .spelling = arena_printf(arena, "(%s) && (%s)", left->spelling,
							     right->spelling),
				    .left = wrapped(arena, CONDITION_GROUP, left),
				    .right = wrapped(arena, CONDITION_GROUP, right) });
}

/*
 * What is left of a condition if each lacking test turns out so as to favour `outcome`. NULL if
 * those tests alone then give that outcome.
 */
static const struct condition *favouring(struct arena *arena, const struct condition *condition,
					 bool outcome)
{
	if (!condition->why_lacking)
		return condition;
	if (condition->kind == CONDITION_TEST)
		return NULL;

	struct condition rest = *condition;

	rest.left = favouring(arena, condition->left,
			      condition->kind == CONDITION_NOT ? !outcome : outcome);
	if (!condition->right)
		return rest.left ? condition_combine(arena, rest) : NULL;
	rest.right = favouring(arena, condition->right, outcome);
	if (rest.left && rest.right)
		return condition_combine(arena, rest);

	/* One true operand decides ||, and one false operand decides &&. */
	if (outcome == (condition->kind == CONDITION_EITHER))
		return NULL;
	return rest.left ? rest.left : rest.right;
}

const struct condition *condition_passing(struct arena *arena, const struct condition *condition)
{
	return favouring(arena, condition, false);
}

const struct condition *condition_undecided(struct arena *arena, const struct condition *condition)
{
	const struct condition *possible = favouring(arena, condition, true);
	const struct condition *passing = condition_passing(arena, condition);

	if (!passing)
		return possible;

	const struct condition *not_passing =
		wrapped(arena, CONDITION_NOT, wrapped(arena, CONDITION_GROUP, passing));

	return possible ? joined(arena, possible, not_passing) : not_passing;
}

/* A division by zero has no value. */
static struct integer no_truth(struct arena *arena)
{
	struct integer zero = integer_constant(arena, 0, 4, true);

	return integer_operate(arena, OP_DIV, zero, zero);
}

const struct condition *condition_lacking(struct arena *arena, const char *spelling,
					  const char *why)
{
	struct condition lacking = { .kind = CONDITION_TEST,
				     .spelling = spelling,
				     .term = no_truth(arena).term,
				     .why_lacking = arena_strdup(arena, why) };

	return arena_copy(arena, &lacking, sizeof(lacking));
}

const struct condition *condition_settle(struct arena *arena, const struct condition *condition)
{
	if (!condition->why_lacking || !condition->term)
		return condition;

	const struct condition *possible = favouring(arena, condition, true);
	const struct condition *passing = condition_passing(arena, condition);
	struct condition *settled = arena_copy(arena, condition, sizeof(*condition));
	struct integer truth = no_truth(arena);

	if (passing)
		truth = integer_join(arena, false, truth_of(passing), truth);
	if (possible)
		truth = integer_join(arena, true, truth_of(possible), truth);
	settled->term = truth.term;
	return settled;
}

const struct condition *condition_both(struct arena *arena, const struct condition *left,
				       const struct condition *right)
{
	if (!left || !right)
		return left ? left : right;
	return condition_settle(arena, joined(arena, left, right));
}
