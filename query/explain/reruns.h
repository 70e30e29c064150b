/* The runs of one search. Each traces the program, or the process until it fails again. */
#ifndef QUERY_EXPLAIN_RERUNS_H
#define QUERY_EXPLAIN_RERUNS_H

#include "query/explain/search.h"

uint64_t search_runs_left(const struct search *search);

/* `many_returns` and `stack` are as in struct trace_options. `beside` is a survey's memory, or 0.
 */
void search_init_trace(const struct search *search, struct trace *trace, bool stack,
		       u64_vec many_returns, uint64_t beside);

/* Adds the report by which a later run knows a failure like the chosen one. */
bool search_add_report(const struct search *search, struct reports *reports, event_vec *events);

/* Plans the trace and runs it. The run of a process ends with the first hit that its sink counts.
 */
bool search_run_once(struct search *search, struct trace *trace, event_vec *events,
		     struct sink sink);

#endif
