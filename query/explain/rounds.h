/*
 * The path of a notrace function that fails in the same way each time. The debug registers catch
 * only a few of its lines at once, so it is put together from several rounds.
 */
#ifndef QUERY_EXPLAIN_ROUNDS_H
#define QUERY_EXPLAIN_ROUNDS_H

#include "query/explain/steps.h"
#include "query/sites/position.h"

/* The rounds must not be moved. */
struct rounds {
	struct question *question;
	struct site caller; /* whose return with the error shows that a call was the failing one */
	int error;
	struct stepped function;
	site_vec sites;	  /* of its lines, by address */
	uint32_t planned; /* of those */

	struct step_plan plan; /* of this round */
	uint32_t pid;
	VEC(struct step) pending, failing, all;
	bool failed; /* in this round */
};

bool rounds_begin(struct rounds *rounds, struct question *question, const struct position *origin,
		  const struct position *caller, int error);

/* Gives the number of rounds that it takes with so many registers. */
uint32_t rounds_needed(const struct rounds *rounds, unsigned registers);

/* Makes the next round's plan, with the registers that the question has. */
bool rounds_plan(struct rounds *rounds);

/* True once the round has seen the failure. */
bool rounds_add(struct rounds *rounds, const struct hit *hit);

/* Call this after each round. It gives true if more are needed. */
bool rounds_go_on(struct rounds *rounds);

/* The lines that ran, in the order of the source. Only the error is noted as a change. */
struct stepped_call rounds_call(struct rounds *rounds);

#endif
