/* From a definition to its events. */
#ifndef QUERY_EVENTS_DEFINE_H
#define QUERY_EVENTS_DEFINE_H

#include "query/events/event.h"

/* Appends a definition's events: one, or one for each function of a glob. */
bool events_define(struct question *question, struct definition *definition, event_vec *events);

typedef VEC(struct probe) probe_vec;

/* The same for probes that were found another way, and have their sites and places. */
bool events_define_at(struct question *question, const struct definition *definition,
		      const probe_vec *probes, event_vec *events);

/* Whether a definition's arguments need an index. */
bool definition_needs_types(const struct definition *definition);

#endif
