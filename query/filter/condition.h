/*
 * A filter at one site, as terms. A test whose value the site lacks is neither true nor false, so a
 * filter sorts hits into three kinds. If the site lacks `len`, then of the hits of
 * `cpu == 0 || len > 5` those on CPU 0 pass, and the others are undecided. Of those of
 * `cpu == 0 && len > 5`, the ones on CPU 0 are undecided, and the others fail.
 */
#ifndef QUERY_FILTER_CONDITION_H
#define QUERY_FILTER_CONDITION_H

#include "query/filter/shorthand.h"

struct condition {
	const char *spelling;
	struct integer passes;	 /* whatever the lacking tests would give */
	struct integer may_pass; /* for some outcome of those */
	const char *why_lacking; /* the first of them; or NULL */
	const char *why_futile;	 /* see struct test; or NULL */
};

/* NULL on failure. That the site lacks one of the values is no failure. */
const struct condition *condition_resolve(const struct filter_scope *scope,
					  const struct expression *filter);

/* A condition that decides no hit, for this reason. */
const struct condition *condition_lacking(struct arena *arena, const char *spelling,
					  const char *why);

/* `left` may be NULL. */
const struct condition *condition_both(struct arena *arena, const struct condition *left,
				       const struct condition *right);

/* An int that is 1 for a hit that passes, 0 for one that fails, and has no value for the rest. */
const struct term *condition_term(struct arena *arena, const struct condition *condition);

/* 1 for the undecided hits, and 0 for the others. */
struct integer condition_undecided(struct arena *arena, const struct condition *condition);

static inline bool condition_passes_none(const struct condition *condition)
{
	return term_is_constant(condition->passes.term) && !condition->passes.term->offset;
}

#endif
