/* Storage: where a value is kept at one site. */
#ifndef QUERY_TERM_STORAGE_H
#define QUERY_TERM_STORAGE_H

#include "query/term/term.h"

enum storage_kind {
	STORAGE_NONE,	 /* see `why` */
	STORAGE_MEMORY,	 /* at the address `term` */
	STORAGE_TERM,	 /* it is `term`, from bit `shift` up */
	STORAGE_BYTES,	 /* it is `bytes`, in the target's order */
	STORAGE_POINTER, /* it points `offset` bytes into `binding`, which may have no address */
	STORAGE_PIECES,
};

struct storage {
	enum storage_kind kind;
	const char *why; /* completes "the variable ..." */
	const struct term *term;
	uint64_t shift;
	struct bytes bytes;
	uint64_t binding; /* 1 + its position in the body, or 0 */
	int64_t offset;
	uint64_t bits; /* of a piece */
	VEC(struct storage) pieces;
};

#define ONLY_AT_ENTRY \
	"is known only by a register's value at the function's entry, which is gone here"
#define NOT_IN_REGISTER "is not passed in a register, so a return probe cannot have it"

static inline struct storage no_storage(const char *why)
{
	return (struct storage){ .kind = STORAGE_NONE, .why = why };
}

/* For STORAGE_NONE and STORAGE_POINTER. */
static inline const char *storage_why_no_number(const struct storage *storage)
{
	return storage->why ? storage->why
			    : "points to something that has no address here; what it points to can "
			      "be fetched";
}

#endif
