/*
 * What a body says of addresses alone: the line of each, and the calls that were inlined there.
 * It is a tenth of the decoded body's size and needs no search of the scopes, so a whole kernel's
 * can be kept. It is not stored.
 */
#ifndef SCHEMA_LINE_MAP_H
#define SCHEMA_LINE_MAP_H

#include "schema/body.h"

/* The body's own function, or an inlined call. */
struct map_call {
	uint32_t function;
	uint32_t file, line; /* of the call */
	uint32_t outer;	     /* the call that it was inlined into, or NO_SCOPE */
};

struct line_map {
	VEC(struct stretch) stretches;
	const struct map_call *calls;
};

struct mapped {
	uint32_t file, line;
	uint32_t call; /* NO_SCOPE if the map does not know; then the body may */
};

/* False on damage. The map is in `arena`, and `*size` says how many bytes it takes. */
bool line_map_decode(struct record *record, struct arena *arena, struct arena *scratch,
		     struct line_map *map, size_t *size);

/* As of the instruction that has the address. */
struct mapped line_map_find(const struct line_map *map, uint64_t address);

#endif
