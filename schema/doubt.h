/* The statements whose address is also on paths that may not run their line. */
#ifndef SCHEMA_DOUBT_H
#define SCHEMA_DOUBT_H

#include "schema/codec.h"

/*
 * A statement may be known to run only if its address is reached from the instruction before, and
 * not by a jump. That instruction is its lead-in.
 */
struct doubt {
	uint64_t address;
	uint32_t view;
	uint32_t lead_in; /* its length, or 0 if there is none */
};

/*
 * A page is in order of address and view, and its key is the first address that it covers. An
 * object's first page has address 0. An object whose statements were not checked has no page.
 */
typedef VEC(struct doubt) doubt_vec;

void code_doubts(struct codec *codec, doubt_vec *page);

#endif
