/*
 * Joining conditions. A test whose value the site lacks is neither true nor false, so a condition
 * sorts hits into three kinds. If the site lacks `len`, then of the hits of `cpu == 0 || len > 5`
 * those on CPU 0 pass, and the others are undecided. Of those of `cpu == 0 && len > 5`, the ones on
 * CPU 0 are undecided, and the others fail.
 */
#ifndef QUERY_VALUES_LOGIC_H
#define QUERY_VALUES_LOGIC_H

#include "query/values/condition.h"

/* Completes a condition that has its kind, its spelling and its operands. */
const struct condition *condition_combine(struct arena *arena, struct condition condition);

/* Gives a whole condition the term that has no value for an undecided hit. */
const struct condition *condition_settle(struct arena *arena, const struct condition *condition);

/* Either may be NULL. The result is settled. */
const struct condition *condition_both(struct arena *arena, const struct condition *left,
				       const struct condition *right);

/* A condition that decides no hit, for this reason. */
const struct condition *condition_lacking(struct arena *arena, const char *spelling,
					  const char *why);

/* The tests that the passing hits meet, of which none is lacking. NULL if no hit passes. */
const struct condition *condition_passing(struct arena *arena, const struct condition *condition);

/* The same for the undecided hits of a condition that lacks a test. NULL if all are undecided. */
const struct condition *condition_undecided(struct arena *arena, const struct condition *condition);

#endif
