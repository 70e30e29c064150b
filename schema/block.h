/*
 * Blocks: runs of records, compressed together and checksummed.
 *
 * A record is a few byte strings, its columns. A block keeps each column of
 * all its records together, since like bytes compress best side by side:
 *
 *	stored	checksum (8 bytes), then a zstd frame of:
 *	plain	record count, column count,
 *		for each record: key minus the previous key, each column's size,
 *		column 0 of every record, column 1 of every record, ...
 */
#ifndef SCHEMA_BLOCK_H
#define SCHEMA_BLOCK_H

#include <zstd.h>

#include "schema/base/bytes.h"

enum {
	MAX_COLUMNS = 8,
	MAX_BLOCK_SIZE = 16 << 20, /* plain bytes */
	MAX_BLOCK_RECORDS = 4096,
};

/* A record being read. Columns that its block lacks are empty. */
struct record {
	uint64_t key;
	struct cursor column[MAX_COLUMNS];
};

/* Whether every read so far stayed within its column. */
bool record_ok(const struct record *record);

/* A block being written: append to the columns, then end the record. */
struct draft {
	uint64_t first_key, last_key;
	uint32_t records, columns;
	struct buffer directory;
	struct buffer column[MAX_COLUMNS];
	size_t ended[MAX_COLUMNS];
};

void draft_init(struct draft *draft, struct arena *arena, uint32_t columns);

/* Keys must rise from record to record. */
void draft_end_record(struct draft *draft, uint64_t key);

size_t draft_size(const struct draft *draft);

/* A finished block, not yet compressed. */
struct plain_block {
	uint64_t key;
	struct bytes bytes;
	uint32_t columns;
	uint32_t column_start[MAX_COLUMNS];
};

/* Copies the draft's records into `arena`, and empties the draft for the next block. */
struct plain_block draft_finish(struct draft *draft, struct arena *arena);

/* Gives the bytes to store, in `arena`. The context's compression level applies. */
bool block_pack(const struct plain_block *plain, ZSTD_CCtx *zstd, struct arena *arena,
		struct bytes *stored, struct error *error);

/* A block being read. */
struct block {
	uint32_t records, columns;
	uint64_t *keys;
	uint32_t *starts; /* where column c of record r starts: [r * columns + c], r <= records */
	struct bytes plain;
};

/* Verifies and unpacks what is stored under `key`. False if it is damaged. */
bool block_unpack(uint64_t key, struct bytes stored, ZSTD_DCtx *zstd, struct arena *arena,
		  struct block *block);

/* The size that a stored block says it unpacks to, or 0. */
uint64_t block_plain_size(struct bytes stored);

/* The second half of block_unpack(). The block points into `plain`. */
bool block_parse(uint64_t key, struct bytes plain, struct arena *arena, struct block *block);

void block_record(const struct block *block, uint32_t index, struct record *record);

/* One column of one record. */
static inline struct bytes block_column(const struct block *block, uint32_t index, unsigned column)
{
	if (column >= block->columns)
		return (struct bytes){ 0 };

	const uint32_t *start = &block->starts[(size_t)index * block->columns + column];

	return (struct bytes){ block->plain.at + *start, start[block->columns] - *start };
}

#endif
