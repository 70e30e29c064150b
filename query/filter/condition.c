#include "query/filter/condition.h"

static const struct condition *keep(struct arena *arena, struct condition condition)
{
	return arena_copy(arena, &condition, sizeof(condition));
}

const struct condition *condition_lacking(struct arena *arena, const char *spelling,
					  const char *why)
{
	return keep(arena, (struct condition){ .spelling = spelling,
					       .passes = integer_constant(arena, 0, 4, true),
					       .may_pass = integer_constant(arena, 1, 4, true),
					       .why_lacking = arena_strdup(arena, why) });
}

/* Joins by && or ||. A constant on the right decides or drops out, as one on the left does. */
static struct integer join_truths(struct arena *arena, bool both, struct integer left,
				  struct integer right)
{
	uint64_t number;

	if (!integer_is_constant(right, &number))
		return integer_join(arena, both, left, right);
	return (number != 0) == both ? left : right;
}

static const struct condition *join(struct arena *arena, bool both, const char *spelling,
				    const struct condition *left, const struct condition *right)
{
	struct condition joined = {
		.spelling = spelling,
		.passes = join_truths(arena, both, left->passes, right->passes),
		.may_pass = join_truths(arena, both, left->may_pass, right->may_pass),
		.why_lacking = left->why_lacking ? left->why_lacking : right->why_lacking,
		.why_futile = left->why_futile ? left->why_futile : right->why_futile
	};

	return keep(arena, joined);
}

const struct condition *condition_both(struct arena *arena, const struct condition *left,
				       const struct condition *right)
{
	if (!left)
		return right;
	return join(arena, true,
		    arena_printf(arena, "(%s) && (%s)", left->spelling, right->spelling), left,
		    right);
}

static const struct condition *negate(struct arena *arena, const char *spelling,
				      const struct condition *inner)
{
	struct condition negated = *inner;

	negated.spelling = spelling;
	negated.passes = integer_not(arena, inner->may_pass);
	negated.may_pass = integer_not(arena, inner->passes);
	return keep(arena, negated);
}

static const struct condition *resolve(const struct filter_scope *scope,
				       const struct resolver *resolver,
				       const struct expression *parsed)
{
	struct question *question = scope->question;
	const struct expression *node = resolve_casts(resolver, parsed);

	if (!node)
		return NULL;
	node = expression_ungrouped(node);

	bool joins = node->kind == EXPRESSION_BINARY &&
		     (node->op == OPERATOR_AND_ALSO || node->op == OPERATOR_OR_ELSE);
	struct test test;

	if (node->kind == EXPRESSION_NOT) {
		const struct condition *inner = resolve(scope, resolver, node->left);

		return inner ? negate(question->arena, node->spelling, inner) : NULL;
	}
	if (joins) {
		const struct condition *left = resolve(scope, resolver, node->left);
		const struct condition *right = left ? resolve(scope, resolver, node->right) : NULL;

		return right ? join(question->arena, node->op == OPERATOR_AND_ALSO, node->spelling,
				    left, right)
			     : NULL;
	}
	if (shorthand_test(scope, resolver, node, &test))
		return keep(question->arena,
			    (struct condition){ node->spelling, test.truth, test.truth, NULL,
						test.why_futile });
	if (question->error->code == ERROR_UNAVAILABLE)
		return condition_lacking(question->arena, node->spelling, question->error->message);
	return NULL;
}

const struct condition *condition_resolve(const struct filter_scope *scope,
					  const struct expression *filter)
{
	struct resolver resolver;

	return shorthand_resolver(scope, filter, &resolver) ? resolve(scope, &resolver, filter)
							    : NULL;
}

const struct term *condition_term(struct arena *arena, const struct condition *condition)
{
	if (!condition->why_lacking)
		return condition->passes.term;

	struct integer decided =
		integer_join(arena, false, condition->passes, integer_without_value(arena));

	return integer_join(arena, true, condition->may_pass, decided).term;
}

struct integer condition_undecided(struct arena *arena, const struct condition *condition)
{
	return join_truths(arena, true, condition->may_pass, integer_not(arena, condition->passes));
}
