#include "query/explain/operands.h"

enum { MOST_OPERANDS = 12, MOST_LEAVES = 16 };

struct operand_plan {
	struct question *question;
	probe_vec probes;
	string_vec arguments;
};

/* Gives the probes of the statement's first line that has any. */
static probe_vec probes_of(struct question *question, const struct step_plan *plan,
			   const struct stepped *function, const struct statement *statement)
{
	probe_vec probes = { 0 };

	for (uint32_t i = 0; i < plan->roles.count; i++) {
		if (plan->roles.at[i].role != STEP_LINE || plan->roles.at[i].function != function)
			continue;
		vec_each (probe, &plan->events.at[i].probes) {
			if (!statement_has_line(statement, probe->site.line) ||
			    (probes.count && probe->site.line > probes.at->site.line))
				continue;
			if (probes.count && probe->site.line < probes.at->site.line)
				probes.count = 0;
			vec_push(question->arena, &probes,
				 (struct probe){ .site = probe->site, .place = probe->place });
		}
	}
	return probes;
}

/* Leaves out the names of macros that only give their argument. */
static const char *as_expression(struct tokens text, struct arena *arena)
{
	VEC(struct token) kept = { 0 };

	for (uint32_t i = 0; i < text.count; i++)
		if (!token_is_among(text, i, "likely unlikely READ_ONCE"))
			vec_push(arena, &kept, text.at[i]);
	return tokens_text((struct tokens){ kept.at, kept.count }, arena);
}

/* Gives what some probe makes of an expression, or NULL if none can read it as one value. */
static const struct resolved *readable(const struct operand_plan *plan, const char *text)
{
	struct question *question = plan->question;
	argument_vec arguments = { 0 };

	if (!arguments_parse(text, question->arena, &arguments, question->error) ||
	    arguments.count != 1)
		return NULL;
	vec_each (probe, &plan->probes) {
		const struct resolved *resolved =
			argument_resolve(question, &probe->site, ROLE_HIT, arguments.at);

		if (!resolved->why_not && !resolved->bulky)
			return resolved;
	}
	return NULL;
}

static void add_argument(struct operand_plan *plan, const char *text)
{
	struct arena *arena = plan->question->arena;
	const char *argument = arena_printf(arena, "value%u=%s", plan->arguments.count, text);

	vec_push(arena, &plan->arguments, argument);
}

static bool is_masked(struct tokens expression, struct tokens operand)
{
	uint32_t first = (uint32_t)(operand.at - expression.at);

	return token_is(expression, first + operand.count, "&") ||
	       token_is(expression, first - 1, "&");
}

static void add_operands(struct operand_plan *plan, struct tokens expression,
			 struct operands *operands)
{
	struct arena *arena = plan->question->arena;
	tokens_vec all = { 0 };

	operands_find(expression, arena, &all);
	vec_each (operand, &all) {
		const char *text = arena_printf(arena, "(%s)", as_expression(*operand, arena));
		const struct resolved *resolved =
			operands->texts.count < MOST_OPERANDS ? readable(plan, text) : NULL;

		if (!resolved)
			continue;

		bool is_bits = is_masked(expression, *operand) &&
			       (resolved->display->style == STYLE_NATURAL ||
				resolved->display->style == STYLE_UNSIGNED ||
				resolved->display->style == STYLE_SIGNED) &&
			       !resolved->display->swapped;

		add_argument(plan, is_bits ? arena_join(arena, text, ":x") : text);
		vec_push(arena, &operands->texts, *operand);
	}
}

static void add_leaves(struct operand_plan *plan, const struct statement *statement,
		       struct operands *operands)
{
	struct arena *arena = plan->question->arena;
	leaf_vec all = { 0 };

	clause_leaves(&statement->condition, arena, &all);
	vec_each (leaf, &all) {
		const char *text =
			arena_printf(arena, "(!!(%s))", as_expression((*leaf)->text, arena));

		if (operands->leaves.count < MOST_LEAVES && (*leaf)->text.count &&
		    is_settled_before(statement->expression, (*leaf)->text) &&
		    readable(plan, text)) {
			add_argument(plan, text);
			vec_push(arena, &operands->leaves, *leaf);
		}
	}
}

static bool tests_something(const struct statement *statement)
{
	return statement->kind == STATEMENT_IF || statement->kind == STATEMENT_SWITCH ||
	       statement->kind == STATEMENT_RETURN ||
	       (statement->kind == STATEMENT_PLAIN && tokens_have(statement->expression, "?"));
}

bool operands_plan(struct question *question, struct step_plan *plan,
		   const struct stepped *function, const statement_vec *statements)
{
	vec_each (statement, statements) {
		if (!tests_something(statement) ||
		    statement_on_line(statements, statement->text.at->line) != statement)
			continue;

		struct operand_plan own = { question,
					    probes_of(question, plan, function, statement),
					    { 0 } };
		struct operands *operands = arena_new(question->arena, struct operands);

		add_operands(&own, statement->expression, operands);
		if (statement->kind == STATEMENT_IF)
			add_leaves(&own, statement, operands);
		if (own.arguments.count &&
		    !step_plan_add_event(question, plan,
					 (struct step_event){ STEP_OPERANDS, function, operands },
					 &own.probes,
					 strings_join(question->arena, &own.arguments, ", ",
						      own.arguments.count),
					 NULL))
			return false;
	}
	return true;
}

static enum truth truth_at_step(const void *context, const struct clause *leaf)
{
	const struct step *step = context;

	for (uint32_t i = 0; step && step->operands && i < step->operands->leaves.count; i++) {
		const struct datum *value =
			&step->operand_values.at[step->operands->texts.count + i];

		if (step->operands->leaves.at[i] == leaf && datum_is_known(value))
			return truth_of(value->number);
	}
	return TRUTH_UNKNOWN;
}

struct leaf_truths step_truths(const struct step *step)
{
	return (struct leaf_truths){ truth_at_step, step };
}
