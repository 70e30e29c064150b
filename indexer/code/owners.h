/* Which function of the source, and which copy of it, each statement row of a body belongs to. */
#ifndef INDEXER_CODE_OWNERS_H
#define INDEXER_CODE_OWNERS_H

#include "indexer/records.h"

/* The code in this body of one function of the source. */
struct owner {
	uint64_t position; /* file << 32 | line */
	uint32_t column;
	u64_vec instances;
	const u64_vec *labels; /* their lines */
	uint32_t function;
	bool shared;	/* a macro defines several functions here */
	bool marked;	/* each of its entries has a row */
	bool has_lines; /* it is not all one macro, with every row at one position */
};

struct statement {
	const struct owner *owner; /* NULL if it is no statement, or of no known function */
	uint32_t instance;
	uint64_t call; /* the same for rows of one call of one function; 0 for other rows */
};

struct attribution {
	VEC(struct owner) owners;     /* by position */
	struct statement *statements; /* for each row */
};

/* `tracked` is false for code that GCC compiled without variable tracking. */
struct attribution attribute_rows(const struct batch *batch, const struct body *body, bool tracked,
				  struct arena *arena);

/* Whether a row has the function's own position, as GCC's rows for its entries do. */
bool is_at_owner(const struct row *row, const struct owner *owner);

/* A statement's `call`, for the rows of a scope. */
uint64_t call_of(const struct body *body, uint32_t scope);

#endif
