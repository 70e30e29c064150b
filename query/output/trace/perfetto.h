/* Hits as one document of Trace Event JSON, which Perfetto opens. */
#ifndef QUERY_OUTPUT_TRACE_PERFETTO_H
#define QUERY_OUTPUT_TRACE_PERFETTO_H

#include <stdio.h>

#include "query/trace/hit.h"

enum { THREADS_REMEMBERED = 1024 };

/* Start with all zeros. */
struct perfetto {
	uint64_t events;
	uint64_t named[THREADS_REMEMBERED]; /* hashes of a thread's id and latest name */
};

void perfetto_begin(FILE *out);

/*
 * A hit with a duration is a slice that ends at its time. With `may_overlap`, slices need not nest.
 */
void perfetto_print(FILE *out, struct perfetto *perfetto, const struct hit *hit, bool may_overlap,
		    struct arena *arena);

void perfetto_end(FILE *out);

#endif
