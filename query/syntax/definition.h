/*
 * perf probe's language, parsed into plain data. Nothing here looks at an index.
 * Results live in the arena. Whatever can reach kprobe_events has been checked
 * to be one word that the kernel reads as we do.
 */
#ifndef QUERY_SYNTAX_DEFINITION_H
#define QUERY_SYNTAX_DEFINITION_H

#include "query/syntax/argument.h"
#include "query/syntax/point.h"

/* What an event's hits are for. A span is the time between two hits that are paired. */
enum event_role {
	ROLE_HIT,
	ROLE_HIT_OF_ANY_TASK, /* whichever tasks the trace has chosen */
	ROLE_SPAN_START,
	ROLE_SPAN_END,
	ROLE_SPAN_QUIET_END, /* only takes the start away, so that the unpaired ones are left */
	ROLE_WATCH_START,    /* its first hit gives the address of the object to watch */
};

static inline bool role_ends_span(enum event_role role)
{
	return role == ROLE_SPAN_END || role == ROLE_SPAN_QUIET_END;
}

static inline bool role_is_of_span(enum event_role role)
{
	return role == ROLE_SPAN_START || role_ends_span(role);
}

/* Whether such hits only prepare those of other events, and are not shown. */
static inline bool role_prepares(enum event_role role)
{
	return role == ROLE_SPAN_START || role == ROLE_SPAN_QUIET_END || role == ROLE_WATCH_START;
}

struct definition {
	const char *group, *event; /* or NULL */
	struct probe_point point;
	argument_vec arguments;
	const struct expression *filter; /* or NULL */
	enum event_role role;		 /* which its text does not tell, nor whether */
	bool shows_fields; /* a tracepoint without arguments has its fields for those */
};

/* [[GROUP:]EVENT=]POINT [ARG...] [if FILTER] */
bool definition_parse(const char *text, struct arena *arena, struct definition *definition,
		      struct error *error);

/* p|r[:[GROUP/]EVENT] POINT [ARG...] */
bool definition_parse_first_syntax(const char *text, struct arena *arena,
				   struct definition *definition, struct error *error);

/* A definition's text with another point. It must parse, and its own point must be no pattern. */
const char *definition_with_point(const char *text, const char *point, struct arena *arena);

bool line_range_parse(const char *text, struct arena *arena, struct line_range *range,
		      struct error *error);

/* What --step takes: a range of lines, and optionally `if FILTER`. Without that, `*filter` is NULL.
 */
bool step_parse(const char *text, struct arena *arena, struct line_range *range,
		const struct expression **filter, struct error *error);

/* Whether the kernel takes this as an event's name; a group's may also have '-'. */
bool is_event_name(const char *name, bool group);

#endif
