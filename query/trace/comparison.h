/* One comparison of --where, from the values that a trace shows to those that the kernel compares.
 */
#ifndef QUERY_TRACE_COMPARISON_H
#define QUERY_TRACE_COMPARISON_H

#include "query/resolve/reading.h"

/* FIELD[.SUFFIX] OPERATOR OPERAND, and what leads up to it. */
struct comparison {
	const char *before, *field, *suffix, *relation, *operand;
};

/* Whether it compares the text of a value, and not its number. */
bool comparison_is_of_text(const struct comparison *comparison, const struct reading *reading);

/* These fail where the kernel would quietly compare something else. `type` is the field's. */
bool comparison_respell_text(struct query *query, struct comparison *comparison);
bool comparison_respell_number(struct query *query, struct comparison *comparison,
			       const struct reading *reading, const char *type);

#endif
