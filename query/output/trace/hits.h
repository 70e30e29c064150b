/* One hit, as a line of text or of JSON. */
#ifndef QUERY_OUTPUT_TRACE_HITS_H
#define QUERY_OUTPUT_TRACE_HITS_H

#include <inttypes.h>
#include <stdio.h>

#include "query/tally/tally.h"
#include "query/trace/run.h"

/* These print a time in nanoseconds as seconds with six decimals. */
#define TIME_FORMAT "%" PRIu64 ".%06" PRIu64
#define TIME_PARTS(time) (time) / 1000000000, (time) % 1000000000 / 1000

void hit_print(FILE *out, const struct hit *hit);
void hit_print_object(FILE *out, const struct hit *hit, struct arena *arena);

/* Whether the summary has more to tell than the number of hits. */
bool summary_has_gaps(const struct summary *summary);

void summary_print(FILE *out, const struct summary *summary);
void summary_print_object(FILE *out, const struct summary *summary);

#endif
