/* What events and their fields are called. */
#ifndef QUERY_EVENTS_NAMES_H
#define QUERY_EVENTS_NAMES_H

#include "query/events/event.h"

/* The name that a point gets without EVENT=, at a site in this function. */
const char *event_name_for(struct arena *arena, const struct probe_point *point,
			   const char *function);

/* The name with _N at its end, shortened to fit. */
const char *name_numbered(struct arena *arena, const char *name, unsigned number, size_t longest);

/* Gives each field a name of its own. Fails if the user has given one that is taken. */
bool fields_name(struct question *question, struct event *event);

/* The name of an argument that was given none, and is the one with that number from 0. */
const char *argument_natural_name(struct question *question, const struct argument *argument,
				  uint32_t number);

#endif
