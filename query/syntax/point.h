/* The part of a definition that says where to probe. Nothing here looks at an index. */
#ifndef QUERY_SYNTAX_POINT_H
#define QUERY_SYNTAX_POINT_H

#include "schema/base/arena.h"

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_OFFSET,
	POINT_LINE, /* counted from the function's first line, if there is a function */
	POINT_PATTERN,
	POINT_LABEL,
	POINT_CALL,
	POINT_AFTER_CALL,
};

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
	const char *inner;    /* the label, or the function that is called; or NULL */

	/* The point to take if the kernel lacks this one, or NULL. */
	const struct probe_point *otherwise;
};

static inline bool point_is_of_call(const struct probe_point *point)
{
	return point->kind == POINT_CALL || point->kind == POINT_AFTER_CALL;
}

bool point_parse(const char *text, struct arena *arena, struct probe_point *point,
		 struct error *error);

/* Turns a point and its alternatives into points of returns. `text` is for the error. */
bool point_set_return(struct probe_point *point, const char *text, struct arena *arena,
		      struct error *error);

/* The point as perf probe writes it back, without its alternatives. */
const char *point_text(const struct probe_point *point, struct arena *arena);

/* The same, but without the @ that perf probe puts before a file that has no function. */
const char *point_as_typed(const struct probe_point *point, struct arena *arena);

/* The same, with its module or its tracepoint's system. */
const char *point_in_full(const struct probe_point *point, struct arena *arena);

/* What -L takes: a function or file, and optionally :FIRST, :FIRST-LAST or :FIRST+COUNT. */
struct line_range {
	struct probe_point point; /* `number` is the first line */
	uint64_t last;		  /* UINT32_MAX if there is no end */
};

#define NO_RANGE \
	"-L takes [MODULE:]FUNC[@SRC][:FIRST[-LAST|+COUNT]] or SRC[:FIRST[-LAST|+COUNT]], not '%s'"

/* `word` is the range, and `text` all that the user gave for it. */
bool range_parse(const char *word, const char *text, struct arena *arena, struct line_range *range,
		 struct error *error);

/* Like strcspn(), but a backslash hides the next character, and brackets their content. */
size_t span_to(const char *text, const char *stops);

#endif
