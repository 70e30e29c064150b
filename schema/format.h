/*
 * The shape of an index; docs/format.md is the full specification.
 *
 * Facts are records. Each has a key, which names its stream, its object
 * (vmlinux or a module) and its number or address there. Runs of records with
 * neighbouring keys are compressed together as blocks.
 *
 * An address, everywhere in an index, is an offset from its object's base.
 */
#ifndef SCHEMA_FORMAT_H
#define SCHEMA_FORMAT_H

#include <stdint.h>

#define PROBEDEX_VERSION "1.1.0"

enum {
	FORMAT_APPLICATION_ID = 0x50724478, /* "PrDx" */
	FORMAT_VERSION = 1,
};

/* A reader ignores streams that it does not know. */
enum stream {
	STREAM_BODIES = 1,  /* by object and number */
	STREAM_UNITS,	    /* by object and number */
	STREAM_SYMBOLS,	    /* in pages, by object and address */
	STREAM_NOKPROBE,    /* in pages, by object and address */
	STREAM_FUNCTIONS,   /* in pages, by number from 1 */
	STREAM_TYPES,	    /* by number, from 1 */
	STREAM_FILES,	    /* by number, from 1 */
	STREAM_NAMES,	    /* by page number */
	STREAM_OBJECTS,	    /* by object */
	STREAM_BUILD,	    /* one record */
	STREAM_LOCALS,	    /* by function */
	STREAM_TEXTS,	    /* by file; only if the source was embedded */
	STREAM_ENUMERATORS, /* in buckets, by a hash of the name; an older index has none */
	STREAM_ENUM_UNITS,  /* by type; only for some enums */
	STREAM_MACROS,	    /* in pages, by number; only if the headers were at hand */
	STREAM_CALLS,	    /* in pages, by object and address; an older index has none */
	STREAM_LOCAL_ENUMS, /* one record; an older index has none */
	STREAM_DOUBTS,	    /* in pages, by object and address; an older index has none */
	STREAM_STATEMENTS,  /* by file; only if they were embedded */

	/* An older index has none of these. */
	STREAM_TYPE_DETAILS,	 /* the paths, and then pages by type */
	STREAM_FUNCTION_DETAILS, /* in pages, by function */
	STREAM_OBJECT_DETAILS,	 /* by object */
	STREAM_UNWIND,		 /* in pages, by object and number */
	STREAM_LABELS,		 /* in pages, by function */
	STREAM_HAZARDS,		 /* in pages, by object and address */
	STREAM_TRACEPOINTS,	 /* by object */
	STREAM_END
};

#define MAX_OBJECTS (UINT32_C(1) << 16)
#define MAX_ADDRESS ((UINT64_C(1) << 40) - 1)

/* A reference is a key without its stream: an object, and a number or address in it. */
static inline uint64_t ref_make(uint32_t object, uint64_t number)
{
	return (uint64_t)(object & (MAX_OBJECTS - 1)) << 40 | (number & MAX_ADDRESS);
}

static inline uint32_t ref_object(uint64_t ref)
{
	return (uint32_t)(ref >> 40) & (MAX_OBJECTS - 1);
}

static inline uint64_t ref_number(uint64_t ref)
{
	return ref & MAX_ADDRESS;
}

static inline uint64_t key_make(enum stream stream, uint64_t ref)
{
	return (uint64_t)stream << 56 | (ref & ((UINT64_C(1) << 56) - 1));
}

static inline enum stream key_stream(uint64_t key)
{
	return (enum stream)(key >> 56);
}

/* Half open. DWARF's empty ranges are kept: they mark where code was optimised away. */
struct range {
	uint64_t start, end;
};

#endif
