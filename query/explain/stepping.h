/* The steps of the calls that led to one failure, and what they say of each function's path. */
#ifndef QUERY_EXPLAIN_STEPPING_H
#define QUERY_EXPLAIN_STEPPING_H

#include "query/explain/bodies.h"
#include "query/explain/steps.h"
#include "query/flow/paths.h"

/* All zeros has no steps. */
struct stepping {
	struct step_plan plan;
	VEC(struct stepped_call *) calls; /* that have no parent, in order */
	bool has_gaps;			  /* hits were lost or missed */
};

/* Frees its calls. */
void stepping_clear(struct stepping *stepping);

/* Gives the last call of a body that returned the error, or NULL. */
const struct stepped_call *stepping_failed_call(const struct stepping *stepping,
						const struct examined_body *body, int error);

/* Gives the last run of one of the body's inlined copies within that call, or NULL. */
const struct stepped_call *stepped_copy(const struct stepped_call *call,
					const struct examined_body *body, uint32_t scope);

/* Whether each run of an inlined copy gives a hit. */
bool stepping_sees_entry(const struct stepping *stepping, const struct examined_body *body,
			 uint32_t scope);

/* Adds the hits of a call's own lines, and the lines that are probed. */
void stepping_add_evidence(const struct stepping *stepping, const struct stepped_call *call,
			   struct arena *arena, struct evidence *evidence);

/* Gives the first step of the last time that a call ran a statement, or NULL. */
const struct step *step_of_statement(const struct stepped_call *call,
				     const struct statement *statement);

#endif
