/* The answer of --why, as text or JSON. */
#ifndef QUERY_OUTPUT_TRACE_ANSWERS_H
#define QUERY_OUTPUT_TRACE_ANSWERS_H

#include "query/explain/answer.h"

/* `whole` adds the trail with its lines, the path through the origin, and the other failures. */
void answer_print(FILE *out, const struct answer *answer, bool whole, struct arena *arena);

void answer_print_objects(FILE *out, const struct answer *answer, struct arena *arena);

/* Gives a sentence for each reason why the error may have begun elsewhere. */
string_vec answer_doubts(const struct answer *answer, struct arena *arena);

/* How many of the failures that were counted together are not the one that is explained. */
uint64_t answer_others(const struct answer *answer, const struct failure_count *count,
		       struct arena *arena);

/* Gives the origin's last call with a result, in the innermost function that is no header's; or
 * NULL. */
const struct frame *answer_last_call(const struct answer *answer);

#endif
