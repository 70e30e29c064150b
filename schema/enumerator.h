/*
 * The way from an enumerator's name to its enum.
 *
 * The types have each enum with its names and values, so no name is stored again. A name's
 * hash leads to a bucket, which lists the enums that have a name with a hash in its range,
 * and the reader looks for the name in those.
 *
 * Most names mean one thing in the whole build. Only the enums of the others have a record
 * of the units that define them. In an index without vmlinux all have one, since their names
 * may conflict with those of the kernel's index.
 *
 * A local enum is one that no header defines, so that only its own units see it. One record lists
 * them, and each has a record of its units too.
 */
#ifndef SCHEMA_ENUMERATOR_H
#define SCHEMA_ENUMERATOR_H

#include "schema/type.h"

uint32_t enumerator_hash(const char *name);

/* Its key is its first hash. An index's buckets cover every hash. */
struct enum_bucket {
	uint64_t hashes;
	VEC(uint32_t) types; /* rising */
};

void code_enum_bucket(struct codec *codec, struct enum_bucket *bucket);

/* Its key is the enum's type. The references rise. */
void code_enum_units(struct codec *codec, u64_vec *units);

/* Its key is 0. The types rise. */
void code_local_enums(struct codec *codec, u64_vec *types);

/* An enumerator as one enum has it. */
struct meaning {
	const struct type *enumeration;
	int64_t value;
};

/* Whether either can stand for the other in an expression: one value, size and sign. */
bool meanings_agree(struct meaning a, struct meaning b);

#endif
