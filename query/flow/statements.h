/* A function's statements, and which can follow which. */
#ifndef QUERY_FLOW_STATEMENTS_H
#define QUERY_FLOW_STATEMENTS_H

#include "query/flow/clauses.h"

enum statement_kind {
	STATEMENT_JOINT, /* where paths meet or a case begins; it has no code */
	STATEMENT_PLAIN,
	STATEMENT_JUMP,
	STATEMENT_RETURN,
	STATEMENT_IF,
	STATEMENT_LOOP, /* its test, or a macro that heads a loop */
	STATEMENT_SWITCH,
};

/* The successors of an `if` and of a loop. */
enum { WHEN_TRUE, WHEN_FALSE };

struct statement {
	enum statement_kind kind;
	struct tokens text;	  /* as people would quote it, without the statements in it */
	struct tokens expression; /* that it computes, tests or returns; it may have no tokens */
	struct clause condition;  /* of an `if`, or of a loop that is no macro */
	u64_vec next;
	uint32_t parent; /* the `if`, loop, switch or case that it is in, or 0 */
};

/* The first is the function's entry. They are in the order of the source. */
typedef VEC(struct statement) statement_vec;

/* False if the body is no C that it can follow. */
bool statements_parse(struct tokens body, struct arena *arena, statement_vec *statements);

static inline bool statement_has_line(const struct statement *statement, uint32_t line)
{
	return statement->kind != STATEMENT_JOINT && statement->text.count &&
	       line >= statement->text.at->line && line <= vec_last(&statement->text)->line;
}

/* Gives the first statement that has the line, or NULL. */
const struct statement *statement_on_line(const statement_vec *statements, uint32_t line);

/* Whether one statement is nested within another. */
bool statement_is_within(const statement_vec *statements, uint32_t inner, uint32_t outer);

#endif
