/* A tally's rows, as a table, as JSON, or as folded stacks for a flame graph. */
#ifndef QUERY_OUTPUT_TRACE_TALLIES_H
#define QUERY_OUTPUT_TRACE_TALLIES_H

#include <stdio.h>

#include "query/tally/tally.h"

struct tally_page {
	const struct tally *tally;
	row_pointer_vec rows;
	uint64_t time;	  /* at which its counting ended */
	unsigned columns; /* of the terminal */
	struct arena *arena;
};

void tally_print(FILE *out, const struct tally_page *page);
void tally_print_objects(FILE *out, const struct tally_page *page);
void tally_print_folded(FILE *out, const struct tally_page *page);

#endif
