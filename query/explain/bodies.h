/* The machine code of the functions that an error went through, with their calls and their source.
 */
#ifndef QUERY_EXPLAIN_BODIES_H
#define QUERY_EXPLAIN_BODIES_H

#include "query/flow/statements.h"
#include "query/sites/calls.h"
#include "query/sites/position.h"
#include "query/sites/source.h"

struct placed_call {
	struct call call;
	uint32_t scope, line; /* the function or inlined copy that makes it, and its line there */
};

struct parsed_function {
	uint32_t number;
	bool has_source; /* its file has; if its text is C with a body: */
	struct function_text text;
	statement_vec statements;
};

struct examined_body {
	const struct module *module;
	const struct body *body;
	VEC(struct placed_call) calls;
	VEC(const struct parsed_function *) functions;
};

/* Set `question`, and leave the rest zero. All that it gives is in the question's arena, and is
 * made once. */
struct bodies {
	struct question *question;
	VEC(struct examined_body *) examined;
	VEC(struct read_file) files;
	const char *refusal; /* why the source that -s gave is not used, or NULL */
};

/* Gives NULL if no index has the body that holds the position. */
struct examined_body *bodies_examine(struct bodies *bodies, const struct position *position);

/* Gives the source of the function that a scope is a copy of. It may have no statements. */
const struct parsed_function *bodies_parse(struct bodies *bodies, struct examined_body *body,
					   uint32_t scope);

const struct function *body_function(const struct examined_body *body, uint32_t scope);

/* Gives the function or inlined copy that another copy was inlined into. */
uint32_t body_caller(const struct examined_body *body, uint32_t scope);

/* Whether a scope is a copy that was inlined straight into another. */
bool body_inlines(const struct examined_body *body, uint32_t outer, uint32_t scope);

/*
 * Gives the scope inlined straight into `outer` that has a call, or `outer` if that has it itself;
 * or else NO_SCOPE. A call that is NULL counts as the body's own.
 */
uint32_t body_step_toward(const struct examined_body *body, uint32_t outer,
			  const struct placed_call *placed);

/* Whether the kernel runs no BPF program during some of a scope's calls. */
bool body_hides_calls(const struct examined_body *body, uint32_t scope);

/* Gives the call that a return address follows, less one; or NULL. */
const struct placed_call *body_call_before(const struct examined_body *body, uint64_t address);

/* Whether a site is in this body. */
bool body_has_site(const struct examined_body *body, const struct site *site);

#endif
