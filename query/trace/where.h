/* --where: the kernel's event filter, on the names and values that the user sees. */
#ifndef QUERY_TRACE_WHERE_H
#define QUERY_TRACE_WHERE_H

#include "query/trace/watch.h"

/*
 * Gives each watch its filter, and the fields for it. One whose site cannot fetch
 * them keeps all its hits, with a warning; it is an error if none can.
 */
bool where_apply(struct query *query, const char *where, watch_vec *watches);

#endif
