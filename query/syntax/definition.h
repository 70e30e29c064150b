/*
 * perf probe's language, parsed into plain data. Nothing here looks at an index.
 * Results live in the arena. Whatever can reach kprobe_events has been checked
 * to be one word that the kernel reads as we do.
 */
#ifndef QUERY_SYNTAX_DEFINITION_H
#define QUERY_SYNTAX_DEFINITION_H

#include "schema/base/arena.h"

enum {
	MAX_DEFINITION = 16384, /* bytes */
	MAX_NESTING = 32,	/* of parentheses and prefix operators */
	MAX_STEPS = 64,		/* members, indexes and casts in one argument */
};

/* The kernel's limits. */
enum {
	MAX_EVENT_NAME = 63,
	MAX_ARGUMENT_NAME = 32,
	MAX_ARGUMENT_TEXT = 63,
	MAX_ARGUMENTS = 128,
	MAX_ELEMENTS = 64,
	MAX_FETCH_STEPS = 14,
	MAX_PAYLOAD = 3072,
	MAX_EVENT_LINE = 4094,
	MAX_ACTIVE = 4096, /* calls that one return probe can wait for */
};

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_OFFSET,
	POINT_LINE, /* counted from the function's first line, if there is a function */
	POINT_PATTERN,
};

struct probe_point {
	enum point_kind kind;
	const char *function; /* or NULL */
	bool glob;	      /* `function` is a pattern for fnmatch() */
	const char *file;     /* or NULL */
	uint64_t number;      /* the offset or line */
	uint64_t size;	      /* of FUNC+OFFSET/SIZE, as an oops prints it; or 0 */
	const char *module;   /* of MODULE:FUNC or FUNC [MODULE]; or NULL */
	const char *pattern;  /* for fnmatch(), without blanks */
};

enum step_kind {
	STEP_MEMBER, /* .name */
	STEP_ARROW,  /* ->name */
	STEP_INDEX,  /* [number] */
	STEP_DEREF,  /* * */
	STEP_CAST, /* (name *...), with `number` stars; `keyword` is "struct", "union", "enum" or ""
		    */
};

struct step {
	enum step_kind kind;
	const char *name, *keyword;
	int64_t number;
};

enum argument_kind {
	ARGUMENT_VARIABLE,
	ARGUMENT_RETVAL,
	ARGUMENT_RAW, /* in the kernel's own syntax */
	ARGUMENT_PARAMS,
	ARGUMENT_VARS,
};

/* A :TYPE. */
struct format {
	const char *name; /* without the count; NULL if there is none */
	uint32_t bits;	  /* of u8 to x64, or of a bitfield's container; else 0 */
	uint32_t count;	  /* [N], or 0 */
};

struct argument {
	enum argument_kind kind;
	const char *text; /* as written, without its name */
	const char *name; /* or NULL */
	const char *base; /* the variable, or all of a raw fetch */
	const char *atom; /* of a raw fetch: what its dereferences start from */
	VEC(struct step) steps;
	struct format format;
	bool user; /* @user */
};

struct definition {
	const char *group, *event; /* or NULL */
	struct probe_point point;
	VEC(struct argument) arguments;
};

/* [[GROUP:]EVENT=]POINT [ARG...] */
bool definition_parse(const char *text, struct arena *arena, struct definition *definition,
		      struct error *error);

/* p|r[:[GROUP/]EVENT] POINT [ARG...] */
bool definition_parse_first_syntax(const char *text, struct arena *arena,
				   struct definition *definition, struct error *error);

bool argument_parse(const char *word, struct arena *arena, struct argument *argument,
		    struct error *error);

/* The point as perf probe writes it back. */
const char *point_text(const struct probe_point *point, struct arena *arena);

/* What -L takes: a function or file, and optionally :FIRST, :FIRST-LAST or :FIRST+COUNT. */
struct line_range {
	struct probe_point point; /* `number` is the first line */
	uint64_t last;		  /* UINT32_MAX if there is no end */
};

bool line_range_parse(const char *text, struct arena *arena, struct line_range *range,
		      struct error *error);

/* The length of the C identifier at the start of the text, or 0. */
size_t identifier_length(const char *text);

/* Whether the kernel takes this as an event's name; a group's may also have '-'. */
bool is_event_name(const char *name, bool group);

#endif
