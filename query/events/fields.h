/* Gives an event its fields, and each of its probes a value for them. */
#ifndef QUERY_EVENTS_FIELDS_H
#define QUERY_EVENTS_FIELDS_H

#include "query/events/event.h"

/* A probe, and the definition's arguments at its site. $params and $vars are NULL there. */
struct candidate_probe {
	struct probe probe;
	const struct resolved **arguments;
};

typedef VEC(struct candidate_probe) candidate_vec;

/* Makes the candidates the event's probes. --missing=skip may leave it fewer, or none. */
bool fields_assemble(struct question *question, const struct definition *definition,
		     const candidate_vec *candidates, struct event *event);

#endif
