/* One hit, with its values as people read them. */
#ifndef QUERY_TRACE_HIT_H
#define QUERY_TRACE_HIT_H

#include "query/trace/sites.h"

enum datum_kind {
	DATUM_ABSENT,
	DATUM_FAULT,
	DATUM_SIGNED,
	DATUM_UNSIGNED,
	DATUM_LARGE, /* unsigned, and best read in hexadecimal */
	DATUM_HEX,
	DATUM_DURATION, /* in nanoseconds */
	DATUM_BOOL,
	DATUM_WORD, /* `text` is a name */
	DATUM_STRING,
	DATUM_CHAR,
	DATUM_LIST,
	DATUM_RECORD,
	DATUM_SKIPPED,
};

/* A value of a hit. */
struct datum {
	enum datum_kind kind;
	const char *name; /* of an argument or member */
	uint64_t number;
	struct bytes text;
	bool lacks_start, deleted; /* of a path */
	bool cut;		   /* there is more text, or there are more items */
	VEC(struct datum) items;
};

typedef VEC(struct datum) datum_vec;

struct caller {
	uint64_t address;
	struct position
		position; /* with the frames of the call; without a symbol if it is not known */
};

struct hit {
	const struct traced_site *site;
	const struct position *position; /* the site's, or for a watch that of the store */
	uint64_t time;
	uint32_t cpu, pid;
	struct bytes task;
	const struct digest *digest; /* see struct raw_hit */
	struct datum values;	     /* a record of the arguments */
	bool unsure;		     /* it may be another line's */
	bool wants_stack, has_stack;
	bool stack_is_cut;	    /* by a return probe's trampoline */
	VEC(struct caller) callers; /* of the site's function, outward */
};

/* An order in which equal values, and only those, tie. Their names do not count. */
int datum_order(const struct datum *a, const struct datum *b);

/* Copies what it points to into an arena, so that it outlasts its hit. */
void datum_keep(struct arena *arena, struct datum *datum);

/* NULL if it has none of that name. */
const struct datum *hit_value(const struct hit *hit, const char *name);

#endif
