/* From the bytes that a probe recorded to values as people read them. */
#ifndef QUERY_TRACE_DECODE_H
#define QUERY_TRACE_DECODE_H

#include "query/trace/symbols.h"
#include "query/trace/watch.h"

enum datum_kind {
	DATUM_ABSENT,
	DATUM_FAULT,
	DATUM_SIGNED,
	DATUM_UNSIGNED,
	DATUM_LARGE, /* unsigned, and best read in hexadecimal */
	DATUM_HEX,
	DATUM_BOOL,
	DATUM_WORD, /* `text` is a name */
	DATUM_STRING,
	DATUM_CHAR,
	DATUM_LIST,
	DATUM_RECORD,
	DATUM_SKIPPED,
};

struct datum {
	enum datum_kind kind;
	const char *name; /* of an argument or member */
	uint64_t number;
	struct bytes text;
	bool cut; /* there is more text, or there are more items */
	VEC(struct datum) items;
};

struct decoder {
	const struct watch *watch;
	struct bytes record; /* at least of the watch's size */
	uint64_t time;
	struct symbols *symbols;
	struct arena *arena; /* for the results, which also point into the record */
};

/* Whether the kernel is known to have faulted while it made the record. */
bool decode_has_fault(const struct decoder *decoder);

/* The watch's arguments, as the items of a record. */
struct datum decode_values(const struct decoder *decoder);

struct bytes decode_task(const struct decoder *decoder);

/* A number in this machine's byte order; 0 if the record is too short. */
uint64_t record_number_at(struct bytes record, size_t offset, unsigned size);

#endif
