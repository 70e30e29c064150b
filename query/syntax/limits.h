/* How much a definition may hold. */
#ifndef QUERY_SYNTAX_LIMITS_H
#define QUERY_SYNTAX_LIMITS_H

enum {
	MAX_DEFINITION = 16384, /* bytes */
	MAX_NESTING = 32,	/* of parentheses and prefix operators */
	MAX_STEPS = 64,		/* members, indexes and casts, one after another */
	MAX_NODES = 1024,	/* of one syntax tree */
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

#endif
