/*
 * What DWARF and ELF say beyond what a probe needs. Only an export reads these records, so they are
 * kept apart from those that a question opens. An index of release 1.0 has none of them.
 */
#ifndef SCHEMA_DETAIL_H
#define SCHEMA_DETAIL_H

#include "schema/codec.h"

/* A page of types or functions is keyed by its first one's number. Only the last is shorter. */
enum { DETAILS_PER_PAGE = 512 };

/* The record of STREAM_TYPE_DETAILS that lists the paths of places. */
enum { DETAIL_PATHS = 0 };

void code_paths(struct codec *codec, string_vec *paths);

/* Where a type is declared. */
struct type_place {
	uint32_t path; /* 1 + a position in the list of paths, or 0 if it is not known */
	uint32_t line;
};

enum type_flag {
	TYPE_VARIADIC = 1,
	TYPE_UNPROTOTYPED = 2,
	TYPE_ZERO_LENGTH = 4, /* an array is [0], and not [] */
	TYPE_NESTED = 8,      /* no unit has this anonymous enum at file scope */
};

struct member_alignment {
	uint32_t member; /* its position */
	uint32_t alignment;
};

struct type_detail {
	uint32_t flags;
	uint32_t alignment;  /* 0 unless the source asks for one */
	uint32_t underlying; /* an enum's integer type, or 0 */
	VEC(struct member_alignment) members;
	VEC(struct type_place) places; /* one for a typedef, and one for each definition of a tag */
};

typedef VEC(struct type_detail) type_detail_vec;

void code_type_details(struct codec *codec, type_detail_vec *page);

enum function_flag {
	FUNCTION_EXTERNAL = 1,
	FUNCTION_VARIADIC = 2,
	FUNCTION_UNPROTOTYPED = 4,
	FUNCTION_DECLARED_INLINE = 8,
	FUNCTION_NORETURN = 16,
};

struct function_detail {
	uint32_t flags;
	VEC(uint32_t) depths; /* of blocks 1, 2, ...; a block directly in the function has 0 */
};

typedef VEC(struct function_detail) function_detail_vec;

void code_function_details(struct codec *codec, function_detail_vec *page);

/* The rest of a section's ELF header. */
struct section_detail {
	uint32_t order; /* of its header among those of the object's sections */
	uint32_t type;
	uint64_t flags, alignment;
};

/* A symbol that is in none of the object's sections. */
struct loose_symbol {
	const char *name;
	uint64_t value, size;
	uint32_t info; /* ELF's st_info */
};

enum { GLOBAL_POSITION_BITS = 20 };

enum { DETAIL_UNWINDS_ALL = 1 }; /* the unwind rules have all that the ORC tables say */

struct object_detail {
	const char *compiler; /* DW_AT_producer without most options, or "" */
	uint32_t flags;
	uint32_t elf_type, elf_flags;
	uint64_t entry;
	VEC(struct section_detail) sections; /* one for each of the object's */
	VEC(struct loose_symbol) loose_symbols;
	u64_vec weak_symbols; /* positions among all of the object's, in the order of aliases */

	/* Its tags with their definitions, its enums, and its typedefs and base types at file
	 * scope. */
	u64_vec types;

	/* Globals that a header defines: unit << GLOBAL_POSITION_BITS | position in the unit. */
	u64_vec header_globals;
};

void code_object_detail(struct codec *codec, struct object_detail *detail);

#endif
