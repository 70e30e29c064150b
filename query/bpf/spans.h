/* Pairing the two ends of a span. Its start waits in MAP_SPANS, under its key. */
#ifndef QUERY_BPF_SPANS_H
#define QUERY_BPF_SPANS_H

#include "query/bpf/compiler.h"

/* Each goes to the compiler's `fault` or `unknown` if the key cannot be computed. */

/* `carried` are the values that wait with it, of which the first is the time. */
bool compile_span_start(struct compiler *compiler, const struct term *key, const term_vec *carried);

/*
 * Takes so many values out for TERM_CARRIED, or goes to `alone` if no start waits. If the key
 * stands for a task, `born` is the time at which that began; else it is NULL.
 */
bool compile_span_end(struct compiler *compiler, const struct term *key, const struct term *born,
		      uint32_t carried, struct label alone);

#endif
