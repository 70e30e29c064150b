/* How a definition that resolves in two kernels differs between them. */
#ifndef QUERY_COMPARE_CHANGES_H
#define QUERY_COMPARE_CHANGES_H

#include "query/compare/resolution.h"

/* Adds a clause for each difference, in the arena of the new kernel's question. */
void changes_find(const struct resolution *old, const struct resolution *new, string_vec *changes);

/* Adds a clause for each | and $first that takes another alternative now, which is no change. */
void choices_find(const struct resolution *old, const struct resolution *new, string_vec *said);

#endif
