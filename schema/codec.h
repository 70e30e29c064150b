/*
 * Records of two columns, numbers and text, each described by one function
 * that serves both directions: code_u32(codec, &field) writes the field when
 * the codec is writing and fills it in when reading. The two cannot disagree.
 *
 * A reader zeroes the struct first and asks record_ok() afterwards. Text and
 * bytes that it reads point into the block. It ignores what follows the fields
 * it knows, so a later release may append more.
 */
#ifndef SCHEMA_CODEC_H
#define SCHEMA_CODEC_H

#include "schema/block.h"
#include "schema/format.h"

enum { COLUMN_NUMBERS, COLUMN_TEXT, CODEC_COLUMNS };

/* Bounds what a damaged count can make a reader allocate. */
enum { MAX_ARRAY = 1 << 21 };

struct codec {
	struct draft *out;   /* when writing */
	struct record *in;   /* when reading */
	struct arena *arena; /* when reading: where arrays go */
};

void code_u64(struct codec *codec, uint64_t *value);
void code_u32(struct codec *codec, uint32_t *value);
void code_int(struct codec *codec, int64_t *value);

/* Codes `*value` as a step from `*previous`, which it then becomes. */
void code_step(struct codec *codec, uint32_t *value, uint32_t *previous);

void code_text(struct codec *codec, const char **text);
void code_bytes(struct codec *codec, struct bytes *bytes);

/* One of a rising series of references; `previous` starts as zero. */
void code_ref(struct codec *codec, uint64_t *ref, uint64_t *previous);

/* A count, then that many rising references. */
void code_refs(struct codec *codec, u64_vec *refs);

/* An array's length. When reading, also makes the array, for the caller to fill. */
#define code_length(codec, vec) (code_u32(codec, &(vec)->count), code_elements(codec, vec))

/* The same for an array whose length was coded in another way. */
#define code_elements(codec, vec) \
	((vec)->at = code_array(codec, (vec)->at, &(vec)->count, sizeof(*(vec)->at)))

void *code_array(struct codec *codec, void *at, uint32_t *count, size_t size);

#endif
