/* Tracepoints, which the index knows by the function that calls each one's handlers. */
#ifndef QUERY_SITES_TRACEPOINTS_H
#define QUERY_SITES_TRACEPOINTS_H

#include "query/sites/site.h"

/* Adds a site for each tracepoint whose system and name match two globs. */
void tracepoints_find(struct question *question, const char *system, const char *name,
		      site_vec *sites);

/* Gives the sites of SYSTEM:NAME, at least one, or fails. */
bool tracepoint_sites(struct question *question, const struct probe_point *point, site_vec *sites);

/* NULL if the site is no tracepoint's, or the index has no event of it. */
const struct stored_event *tracepoint_event(const struct site *site);

/* The name of the tracepoint that the site's program is attached to. */
const char *tracepoint_hook(const struct site *site);

/* Adds the sites of SYSTEM_CALL_LATE that go with a system call's entry. */
void system_call_late_sites(struct question *question, const struct site *entry, site_vec *sites);

/* If a function is the trace_NAME of a tracepoint, or its name is one's: SYSTEM:NAME. Else NULL. */
const char *tracepoint_of_function(struct question *question, const char *function);

#endif
