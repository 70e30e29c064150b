/* A datum: a value as people read it. */
#ifndef QUERY_DECODE_DATUM_H
#define QUERY_DECODE_DATUM_H

#include "schema/base/bytes.h"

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

static inline bool datum_is_known(const struct datum *datum)
{
	return datum->kind != DATUM_ABSENT && datum->kind != DATUM_FAULT;
}

static inline bool datum_is_integer(const struct datum *datum)
{
	return datum->kind == DATUM_SIGNED || datum->kind == DATUM_UNSIGNED ||
	       datum->kind == DATUM_LARGE || datum->kind == DATUM_HEX;
}

/* A record whose members are these values. It does not copy them. */
static inline struct datum datum_record(const datum_vec *values)
{
	return (struct datum){ .kind = DATUM_RECORD, .items = { values->at, values->count, 0 } };
}

/* An order in which equal values, and only those, tie. Their names do not count. */
int datum_order(const struct datum *a, const struct datum *b);

/* Copies what it points to into an arena, so that it outlasts its hit. */
void datum_keep(struct arena *arena, struct datum *datum);

#endif
