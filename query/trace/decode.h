/* From the bytes that an engine recorded to values as people read them. */
#ifndef QUERY_TRACE_DECODE_H
#define QUERY_TRACE_DECODE_H

#include "query/trace/addresses.h"
#include "query/trace/hit.h"

struct decoder {
	struct bytes record; /* which must hold all of: */
	const struct slot *slots;
	uint32_t word;
	bool big_endian;
	uint64_t time;
	struct addresses *addresses;
	struct arena *arena; /* for the results, which also point into the record */
};

/* `display` is an engine's copy. */
struct datum decode_value(struct decoder *decoder, const struct display *display);

/* 0 if the record is too short. */
uint64_t record_number(struct bytes record, size_t offset, unsigned size, bool big_endian);

/* One text of a slot, without its NUL. Its `at` is NULL if reading it faulted. */
struct bytes record_text(struct bytes record, const struct slot *slot, uint32_t element,
			 bool big_endian);

#endif
