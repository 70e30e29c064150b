/*
 * How one error can get into a function's result: the places in its text where the error can come
 * from, and the assignments that carry it from there to a return.
 */
#ifndef QUERY_FLOW_ERRORS_H
#define QUERY_FLOW_ERRORS_H

#include "query/flow/statements.h"

enum error_source_kind {
	FROM_CONSTANT,
	FROM_CALL,   /* its result; the callee may be a macro or a pointer */
	FROM_WRITER, /* a call that is given a variable's address */
	FROM_MEMORY,
	FROM_PARAMETER,
};

struct error_source {
	enum error_source_kind kind;
	uint32_t statement;
	struct tokens text;
	const char *callee; /* the name before the parentheses; "" for a pointer or for no call */
	bool has_failed;    /* its user sets this for a call that was seen to give the error */
	bool is_own; /* its user sets this if the function makes the error there, so that a branch
			decides */
	bool is_guarded; /* by the condition of a ?: in its statement */
};

/* A condition that must have had an outcome, as that of ?: has. */
struct guard {
	struct clause condition;
	bool outcome;
	const struct guard *outer;
};

/* One thing that an expression can give. */
struct alternative {
	bool is_variable;
	uint32_t number; /* of the variable, or else of the source */
	const struct guard *guard;
};

/* A set of variables has a bit for each, and one for the function's result. */
enum { MOST_CARRIERS = 31, RESULT_CARRIER = 31 };

struct assignment {
	uint32_t target;
	bool optional;			      /* its statement may run without it */
	VEC(struct alternative) alternatives; /* those that can be the error */
};

typedef VEC(struct assignment) assignment_vec;

struct error_flow {
	int error;
	const statement_vec *statements;
	string_vec carriers; /* the variables whose values can reach a return */
	VEC(struct error_source) sources;
	assignment_vec *assignments; /* for each statement */
};

/* `relays` are the callees that may return one of their arguments. False if it is too involved. */
bool error_flow_make(const struct function_text *text, const statement_vec *statements, int error,
		     const string_vec *relays, struct arena *arena, struct error_flow *flow);

/* The truth of a leaf, given that a set of variables has the error. */
enum truth error_flow_truth(const struct error_flow *flow, uint32_t carriers, struct tokens leaf);

/* Whether some tokens have the error's name, or another name for it. */
bool tokens_name_error(struct tokens tokens, int error);

#endif
