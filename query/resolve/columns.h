/* Gives an event its fields, and each of its probes a fetch for them. */
#ifndef QUERY_RESOLVE_COLUMNS_H
#define QUERY_RESOLVE_COLUMNS_H

#include "query/resolve/event.h"

/* Fails unless some site of `sites` can give each of the definition's arguments. */
bool arguments_check(struct query *query, const struct definition *definition,
		     const site_vec *sites);

/* The event has its probes' sites. --missing=skip may leave it fewer, or none. */
bool columns_resolve(struct query *query, const struct definition *definition, struct event *event);

#endif
