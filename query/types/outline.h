/* A type as C would define it, with the place of each member. It is plain data, for printing. */
#ifndef QUERY_TYPES_OUTLINE_H
#define QUERY_TYPES_OUTLINE_H

#include "query/types/types.h"

/* The size of a struct that the index lacks, and of whatever is made of one. */
#define SIZE_UNKNOWN UINT64_MAX

struct outline;

/* A name and its type. `const char *names[2]` has the specifier `const char`. */
struct declared {
	const char *name; /* "" if anonymous */
	const char *specifier;
	const struct outline *body; /* which follows the specifier, if that has no tag; or NULL */
	const char *declarator;
	const char *type; /* as in a cast: `const char *[2]` */
	uint64_t size;
};

struct outline_member {
	struct declared declared;
	uint64_t bit_offset; /* from the outermost struct that holds it without a pointer */
	uint32_t bit_size;   /* 0 unless a bitfield */
	uint64_t hole_bits;  /* unused, just before it */
};

struct outline {
	enum type_kind kind; /* a struct, union, enum or typedef */
	const char *name;    /* "" if anonymous */
	uint64_t size;
	const struct type *type; /* an enum's members are its enumerators */
	VEC(struct outline_member) members;
	uint64_t padding_bits;	/* unused, after the last member */
	struct declared target; /* of a typedef */
};

/*
 * Outlines a typedef, or the definition of the tag `name`. Fails only for a type that is larger or
 * deeper than any kernel's.
 */
const struct outline *outline_of(struct question *question, struct typed typed, const char *name);

/* Whether both print the same. Either may be NULL. */
bool outlines_alike(const struct outline *a, const struct outline *b);

#endif
