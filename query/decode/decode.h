/* From the bytes that an engine recorded to values as people read them. */
#ifndef QUERY_DECODE_DECODE_H
#define QUERY_DECODE_DECODE_H

#include "query/decode/addresses.h"
#include "query/decode/datum.h"
#include "query/show/display.h"
#include "query/show/slots.h"
#include "query/term/evaluator.h"

struct decoder {
	const struct machine_state *state; /* to compute values from; or NULL, for the record */
	struct bytes record;		   /* must hold all the slots */
	const struct slot *slots;
	uint32_t word;
	bool big_endian;
	uint64_t time;
	struct addresses *addresses;
	struct arena *arena; /* for the results, which also point into the record */
};

/* For a record, `display` is an engine's copy. `addresses` may be NULL if no term needs one. */
struct datum decode_value(struct decoder *decoder, const struct display *display);

/* The text of a slot, without its NUL. Its `at` is NULL if reading it faulted. */
struct bytes record_text(struct bytes record, const struct slot *slot, bool big_endian);

#endif
