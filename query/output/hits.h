/* One hit, as a line of text or of JSON. */
#ifndef QUERY_OUTPUT_HITS_H
#define QUERY_OUTPUT_HITS_H

#include <stdio.h>

#include "query/trace/engine.h"
#include "query/trace/hit.h"

void hit_print(FILE *out, const struct hit *hit);
void hit_print_object(FILE *out, const struct hit *hit, struct arena *arena);

/* The last line of a trace. */
void summary_print(FILE *out, uint64_t hits, const struct losses *losses);
void summary_print_object(FILE *out, uint64_t hits, const struct losses *losses);

#endif
