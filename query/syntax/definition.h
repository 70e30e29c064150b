/*
 * perf probe's language, parsed into plain data. Nothing here looks at an index.
 * Results live in the arena. Whatever can reach kprobe_events has been checked
 * to be one word that the kernel reads as we do.
 */
#ifndef QUERY_SYNTAX_DEFINITION_H
#define QUERY_SYNTAX_DEFINITION_H

#include "query/syntax/argument.h"

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_OFFSET,
	POINT_LINE, /* counted from the function's first line, if there is a function */
	POINT_PATTERN,
};

/* What an event's hits are for. A span is the time between two hits that are paired. */
enum event_role {
	ROLE_HIT,
	ROLE_HIT_OF_ANY_TASK, /* whichever tasks the trace has chosen */
	ROLE_SPAN_START,
	ROLE_SPAN_END,
	ROLE_WATCH_START, /* its first hit gives the address of the object to watch */
};

static inline bool role_is_of_span(enum event_role role)
{
	return role == ROLE_SPAN_START || role == ROLE_SPAN_END;
}

/* Whether such hits only prepare those of other events, and are not shown. */
static inline bool role_prepares(enum event_role role)
{
	return role == ROLE_SPAN_START || role == ROLE_WATCH_START;
}

struct probe_point {
	enum point_kind kind;
	const char *function; /* or NULL */
	bool glob;	      /* `function` is a pattern for fnmatch() */
	const char *file;     /* or NULL */
	uint64_t number;      /* the offset or line */
	uint64_t size;	      /* of FUNC+OFFSET/SIZE, as an oops prints it; or 0 */
	const char *module;   /* of MODULE:FUNC or FUNC [MODULE]; or NULL */
	bool tracepoint;      /* it is SYSTEM:NAME, whatever module there is of that name */
	const char *pattern;  /* for fnmatch(), without blanks */
};

struct definition {
	const char *group, *event; /* or NULL */
	struct probe_point point;
	argument_vec arguments;
	const struct expression *filter; /* or NULL */
	enum event_role role;		 /* which its text does not tell */
};

/* [[GROUP:]EVENT=]POINT [ARG...] [if FILTER] */
bool definition_parse(const char *text, struct arena *arena, struct definition *definition,
		      struct error *error);

/* p|r[:[GROUP/]EVENT] POINT [ARG...] */
bool definition_parse_first_syntax(const char *text, struct arena *arena,
				   struct definition *definition, struct error *error);

/* The point as perf probe writes it back. */
const char *point_text(const struct probe_point *point, struct arena *arena);

/* The same, but without the @ that perf probe puts before a file that has no function. */
const char *point_as_typed(const struct probe_point *point, struct arena *arena);

/* What -L takes: a function or file, and optionally :FIRST, :FIRST-LAST or :FIRST+COUNT. */
struct line_range {
	struct probe_point point; /* `number` is the first line */
	uint64_t last;		  /* UINT32_MAX if there is no end */
};

bool line_range_parse(const char *text, struct arena *arena, struct line_range *range,
		      struct error *error);

/* What --step takes: such a range, and optionally `if FILTER`. Without that, `*filter` is NULL. */
bool step_parse(const char *text, struct arena *arena, struct line_range *range,
		const struct expression **filter, struct error *error);

/* Whether the kernel takes this as an event's name; a group's may also have '-'. */
bool is_event_name(const char *name, bool group);

#endif
