/* One hit, as a line of text or of JSON. */
#ifndef QUERY_OUTPUT_HITS_H
#define QUERY_OUTPUT_HITS_H

#include <stdio.h>

#include "query/trace/tally.h"

void hit_print(FILE *out, const struct hit *hit);
void hit_print_object(FILE *out, const struct hit *hit, struct arena *arena);

/* What is counted at the end of a trace. */
struct summary {
	uint64_t hits;
	bool interrupted; /* a signal has ended the trace */
	const char *unit; /* what those are, in the singular */
	struct losses losses;
	const struct tally_counts *tally; /* or NULL */
};

/* Whether it has more to tell than the number of hits. */
bool summary_has_gaps(const struct summary *summary);

void summary_print(FILE *out, const struct summary *summary);
void summary_print_object(FILE *out, const struct summary *summary);

#endif
