/* What the files of store/ share. */
#ifndef QUERY_STORE_INTERNAL_H
#define QUERY_STORE_INTERNAL_H

#include <sqlite3.h>

#include "query/store/store.h"

struct cached_block {
	uint64_t key;
	uint64_t last_key; /* the greatest that is known to lead to this block */
	struct block block;
	const void **decoded; /* for each record, or NULL until one is */
};

struct cache_slot {
	uint64_t key;
	struct cached_block *cached;
};

struct page_key {
	const char *first;
	uint64_t page;
};

struct store {
	const char *path;
	sqlite3 *db;
	sqlite3_stmt *find_block, *find_page;
	ZSTD_DCtx *zstd;
	struct build build;
	char release[128];
	const struct arch *arch;

	struct arena arena; /* the blocks, and what was decoded from them */
	void *start;	    /* of that */
	uint32_t question;  /* counts from 1 */
	size_t limit;
	size_t held;		      /* roughly its size */
	VEC(struct cache_slot) cache; /* by key */
	struct cached_block *recent[STREAM_END];

	/* A function is looked up, and then again to see whether its symbol is unique. */
	const struct name *last_name;

	uint32_t name_lookups;
	VEC(struct page_key) page_keys; /* the table of names, once it is in demand */

	replacement_vec replacements;

	bool failed;
	struct error failure;
};

/* Notes the store's first failure. NULL takes SQLite's word for it. */
void store_damaged(struct store *store, const char *what);

/* Notes that the record with this key is missing or damaged. */
void store_damaged_record(struct store *store, uint64_t key);

/* NULL, and the store has failed, if the statement cannot be prepared. */
sqlite3_stmt *store_prepare(struct store *store, const char *sql);

/* Fails the store if reading the table would run expressions of the file's own. */
void store_require_plain(struct store *store, const char *table);

/* Takes what leads into a replaced module out of the name's lists, in place. */
void store_drop_replaced(const struct store *store, struct name *name);

/* A record, and where to keep what is decoded from it. */
struct found {
	uint64_t key;
	const struct block *block;
	uint32_t index;
	const void **decoded;
};

static inline struct record found_record(const struct found *found)
{
	struct record record;

	block_record(found->block, found->index, &record);
	return record;
}

/* The last record at or before `key` in its stream and object. False if there is none. */
bool store_find_floor(struct store *store, uint64_t key, struct found *found);

/* The record with this key. If there is none, the store has failed. */
bool store_find(struct store *store, uint64_t key, struct found *found);

typedef void decoder(struct codec *codec, void *value);

/* Defines decode_NAME(), the decoder that calls the schema's code_NAME(). */
#define DECODER(name)                                               \
	static void decode_##name(struct codec *codec, void *value) \
	{                                                           \
		code_##name(codec, value);                          \
	}

/* That record, decoded once into `size` bytes; or else `empty`. */
const void *store_get(struct store *store, uint64_t key, decoder *code, const void *empty,
		      size_t size);

/* The same for a record that an index need not have. NULL if it has not. */
const void *store_get_optional(struct store *store, uint64_t key, decoder *code, size_t size);

/* Verifies the whole stream of macros. */
void store_check_macros(struct store *store);

#endif
