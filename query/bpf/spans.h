/* Pairing the two ends of a span. Its start waits in MAP_SPANS, under its key. */
#ifndef QUERY_BPF_SPANS_H
#define QUERY_BPF_SPANS_H

#include "query/bpf/compiler.h"

/* Each goes to the compiler's `fault` or `unknown` if the key cannot be computed. */

/*
 * `carried` has a term for each place of what waits, or NULL where it has no value of its own.
 * `site` is the start's number.
 */
bool compile_span_start(struct compiler *compiler, const struct term *key, const term_vec *carried,
			uint32_t site);

/*
 * Takes so many values out for TERM_CARRIED, or goes to `alone` if no start waits. If the key
 * stands for a task, `born` is the time at which that began; else it is NULL.
 */
bool compile_span_end(struct compiler *compiler, const struct term *key, const struct term *born,
		      uint32_t carried, struct label alone);

/* The same for the start that probedex has given the program, if that is of the site `start`. */
void compile_unpaired(struct compiler *compiler, uint32_t start, uint32_t carried,
		      struct label other);

/* After either: notes whether the task has the start's memory. With NULL for that term, it has not.
 */
bool compile_memory_test(struct compiler *compiler, const struct term *memory);

#endif
