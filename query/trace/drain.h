/* Takes records from the buffers, and prints them as hits. */
#ifndef QUERY_TRACE_DRAIN_H
#define QUERY_TRACE_DRAIN_H

#include "query/trace/console.h"
#include "query/trace/recorder.h"
#include "query/trace/symbols.h"

struct drain {
	struct recorder *recorder;
	struct symbols *symbols;
	struct console *console;
	struct arena *scratch;
	bool json;
	uint64_t limit; /* of: */
	uint64_t hits;
};

/* Goes up to a time, or to the limit, or until the output fails. Returns how many records it took.
 */
uint64_t drain_until(struct drain *drain, uint64_t time);

#endif
