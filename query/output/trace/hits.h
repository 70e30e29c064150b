/* One hit, as a line of text or of JSON. */
#ifndef QUERY_OUTPUT_TRACE_HITS_H
#define QUERY_OUTPUT_TRACE_HITS_H

#include <stdio.h>

#include "query/tally/tally.h"
#include "query/trace/run.h"

void hit_print(FILE *out, const struct hit *hit);
void hit_print_object(FILE *out, const struct hit *hit, struct arena *arena);

/* Whether it has more to tell than the number of hits. */
bool summary_has_gaps(const struct summary *summary);

void summary_print(FILE *out, const struct summary *summary);
void summary_print_object(FILE *out, const struct summary *summary);

#endif
