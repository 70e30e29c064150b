/* The operands of a function's conditions, and the truth of their parts, read as it runs. */
#ifndef QUERY_EXPLAIN_OPERANDS_H
#define QUERY_EXPLAIN_OPERANDS_H

#include "query/explain/steps.h"
#include "query/flow/statements.h"

/* Of one statement. A step has a value for each of `texts`, and then for each of `leaves`. */
struct operands {
	tokens_vec texts;
	leaf_vec leaves;
};

/* Adds an event for each statement that tests something, in a function that the plan steps through.
 */
bool operands_plan(struct question *question, struct step_plan *plan,
		   const struct stepped *function, const statement_vec *statements);

/* What a step says of its condition's leaves. The step may be NULL. */
struct leaf_truths step_truths(const struct step *step);

#endif
