/*
 * Types, stored once for the whole build. Type 0 is void.
 *
 * Nothing refers to a named struct, union or enum directly, only to its tag,
 * and the tag lists its definitions. That is how C sees it: `struct page *`
 * says the same in every unit, and each unit decides what `struct page` is.
 * So the graph has no cycles, a struct that a unit only declares needs no copy
 * of everything that points to it, and two structs with one name stay apart.
 */
#ifndef SCHEMA_TYPE_H
#define SCHEMA_TYPE_H

#include "schema/codec.h"

enum type_kind {
	TYPE_VOID,
	TYPE_BASE,     /* name, size, encoding */
	TYPE_POINTER,  /* target */
	TYPE_CONST,    /* target */
	TYPE_VOLATILE, /* target */
	TYPE_RESTRICT, /* target */
	TYPE_ATOMIC,   /* target */
	TYPE_TYPEDEF,  /* name, target */
	TYPE_ARRAY,    /* target; size is the number of elements, 0 if unknown */
	TYPE_STRUCT,   /* size, members */
	TYPE_UNION,    /* size, members */
	TYPE_ENUM,     /* size, encoding; members are enumerators */
	TYPE_FUNCTION, /* target is returned; members are parameters */
	TYPE_TAG,      /* name, definitions; encoding is the kind that it names */
	TYPE_OTHER,    /* of another language: name, size */
};

static inline bool kind_is_qualifier(uint32_t kind)
{
	return kind == TYPE_CONST || kind == TYPE_VOLATILE || kind == TYPE_RESTRICT ||
	       kind == TYPE_ATOMIC;
}

/* Whether it is only another name for its target, as a qualifier or a typedef is. */
static inline bool kind_is_alias(uint32_t kind)
{
	return kind_is_qualifier(kind) || kind == TYPE_TYPEDEF;
}

static inline bool kind_takes_tag(uint32_t kind)
{
	return kind == TYPE_STRUCT || kind == TYPE_UNION || kind == TYPE_ENUM;
}

enum type_encoding {
	ENCODING_UNSIGNED,
	ENCODING_SIGNED,
	ENCODING_UNSIGNED_CHAR,
	ENCODING_SIGNED_CHAR,
	ENCODING_BOOL,
	ENCODING_FLOAT,
};

static inline bool encoding_is_signed(uint32_t encoding)
{
	return encoding == ENCODING_SIGNED || encoding == ENCODING_SIGNED_CHAR;
}

struct member {
	const char *name; /* "" if anonymous */
	uint32_t type;
	uint32_t bit_size; /* 0 unless a bitfield */
	int64_t value; /* bits from the struct's start, in memory order; an enumerator's value */
};

struct tag_definition {
	uint32_t type;
	/*
	 * The units that have it. Empty where that cannot matter: the tag has no other
	 * definition, and neither has any tag that this one refers to.
	 */
	u64_vec units;
};

struct type {
	uint32_t kind, encoding, target;
	uint64_t size;
	const char *name; /* "" if none */
	VEC(struct member) members;
	VEC(struct tag_definition) definitions;
};

void code_type(struct codec *codec, struct type *type);

#endif
