/* One call of one body that origin.c asks about, and what was seen of it. */
#ifndef QUERY_EXPLAIN_SUBJECT_H
#define QUERY_EXPLAIN_SUBJECT_H

#include "query/explain/origin.h"

struct judged_call {
	const struct failed_call *call;
	struct origin origin; /* of no kind while it is being found */
};

struct judge {
	const struct origin_search *search;
	struct question *question;
	VEC(struct judged_call) judged;
	VEC(const struct failed_call *) unseen;
};

/* A failed callee, and where the body calls it. */
struct placed_failure {
	const struct failed_call *callee;
	const struct placed_call *placed; /* or NULL */
};

/* One call of one body. */
struct subject {
	struct judge *judge;
	const struct failed_call *call;
	struct examined_body *body;
	const struct stepped_call *steps; /* or NULL */
	VEC(struct placed_failure) failures;
	const struct origin **origins; /* for each scope that has been asked about; or NULL */
};

/* A call in the source is by name, or else it is a macro's or a pointer's, and has all that no name
 * claims. */
struct claim {
	const struct statement *statement;
	const char *name;
	bool is_named;
};

const char *subject_name(const struct subject *subject, uint32_t scope);

/* Makes up the call of a notrace function, to ask its source whether it can give the error. */
const struct failed_call *subject_unseen_call(const struct subject *subject,
					      const struct call *call);

bool claim_takes(const struct claim *claim, const char *symbol, uint32_t line);

bool subject_calls_by_name(const struct subject *subject, uint32_t scope, const char *name);

const struct placed_failure *subject_failure_at(const struct subject *subject,
						const struct placed_call *placed);

/* Gives the call of a part that the compiler has split off a scope's function, or NULL. */
const struct placed_call *subject_call_of_part(const struct subject *subject, uint32_t scope);

struct evidence subject_evidence(const struct subject *subject, uint32_t scope,
				 const statement_vec *statements);

/* A jump leaves no frame, so it is looked for by its target, or else as the only one through a
 * pointer. */
const struct placed_call *call_of_callee(const struct examined_body *body,
					 const struct failed_call *callee);

#endif
