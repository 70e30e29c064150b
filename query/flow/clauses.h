/* A condition, taken apart at &&, || and !. What is left between those is a leaf. */
#ifndef QUERY_FLOW_CLAUSES_H
#define QUERY_FLOW_CLAUSES_H

#include "query/flow/tokens.h"

enum truth { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE };

static inline enum truth truth_of(bool holds)
{
	return holds ? TRUTH_TRUE : TRUTH_FALSE;
}

enum clause_kind { CLAUSE_LEAF, CLAUSE_NOT, CLAUSE_ALL, CLAUSE_ANY };

struct clause {
	enum clause_kind kind;
	struct tokens text; /* without parentheses around it, or a wrapper such as unlikely() */
	VEC(struct clause) items;
};

struct clause clause_parse(struct tokens text, struct arena *arena);

typedef VEC(const struct clause *) leaf_vec;

/* Adds its leaves, from left to right. */
void clause_leaves(const struct clause *clause, struct arena *arena, leaf_vec *leaves);

/* What is known of some leaves. */
struct leaf_truths {
	enum truth (*of)(const void *context, const struct clause *leaf);
	const void *context;
};

enum truth clause_truth(const struct clause *clause, struct leaf_truths truths);

/*
 * Gives the smallest part of a clause that is known to account for its outcome, which may be the
 * whole. A part counts too if it is the only one whose truth is not known, and no other does.
 */
const struct clause *clause_reason(const struct clause *clause, bool outcome,
				   struct leaf_truths truths);

/*
 * Adds the variables and their members that an expression reads, each once. It stops at those that
 * a call or an assignment earlier in the expression may have changed.
 */
typedef VEC(struct tokens) tokens_vec;
void operands_find(struct tokens expression, struct arena *arena, tokens_vec *operands);

/* Whether a part of an expression has, before that runs, the value that it has within it. */
bool is_settled_before(struct tokens expression, struct tokens part);

#endif
