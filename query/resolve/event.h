/* From a definition to events: plain data that is then printed or written. */
#ifndef QUERY_RESOLVE_EVENT_H
#define QUERY_RESOLVE_EVENT_H

#include "query/resolve/site.h"

#define DEFAULT_GROUP "probe"

/* A field of an event. The kernel wants the same names and types at all its sites. */
struct column {
	const char *name;
	const char *type;   /* the kernel's, or NULL */
	const char *c_type; /* or "" */
	uint32_t size;
	uint32_t want; /* counts the arguments, with $params and $vars spelled out */
	const struct argument *argument;
	bool bulky;   /* a struct or array */
	bool unnamed; /* the kernel gives it this name by itself */
};

struct probe {
	struct site site;
	const char *place;    /* [MODULE:]SYMBOL+OFFSET */
	const char **fetches; /* for each column; NULL where the site has no value */
};

struct event {
	const char *group, *name;
	const char *point, *arguments; /* as the user would write them */
	bool on_return;
	VEC(struct column) columns;
	VEC(struct probe) probes;
	bool has_gaps; /* so the event ends with a field that says which are missing */
};

typedef VEC(struct event) event_vec;

/* Appends a definition's events: one, or one for each function of a glob. */
bool events_resolve(struct query *query, const struct definition *definition, event_vec *events);

/* The same for sites that were found another way, and whose places are given. */
bool events_from_places(struct query *query, const struct definition *definition,
			const string_vec *places, event_vec *events);

/* The name that a point gets without EVENT=, at a site in this function. */
const char *event_name_for(struct arena *arena, const struct probe_point *point,
			   const char *function);

/* The name with _N at its end, shortened to fit. */
const char *name_numbered(struct arena *arena, const char *name, unsigned number, size_t longest);

/* The line for kprobe_events, without a newline. */
const char *event_line(struct arena *arena, const struct event *event, const struct probe *probe);

#endif
