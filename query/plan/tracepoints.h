/*
 * A tracepoint's program gets its parameters. A site that reads a field needs the event's record
 * instead, which only a program on the event gets. Its parameters are then saved for it by a kprobe
 * on the iterator, as a return probe's are by one on the entry.
 */
#ifndef QUERY_PLAN_TRACEPOINTS_H
#define QUERY_PLAN_TRACEPOINTS_H

#include "query/plan/sites.h"

/* Gives ATTACH_EVENT to all the sites of each tracepoint whose fields are read. */
void tracepoints_plan(struct arena *arena, traced_site_vec *sites);

#endif
