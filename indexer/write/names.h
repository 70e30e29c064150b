/* Collects what each name leads to, and writes it all out in order. */
#ifndef INDEXER_WRITE_NAMES_H
#define INDEXER_WRITE_NAMES_H

#include <glib.h>

#include "indexer/write/stream.h"
#include "schema/name.h"

struct name_entry {
	uint32_t number;   /* in the order of arrival */
	uint32_t position; /* in the index, from 1; set by names_sort() */
	uint8_t kinds;	   /* a bit for each kind that it has references of */
	char text[];
};

/* The first name of a block, and its page. */
struct page_key {
	const char *first;
	uint32_t page;
};

struct names {
	struct arena *arena;
	GHashTable *by_text;
	GPtrArray *entries;
	GArray *postings;
	VEC(struct page_key) page_keys;
	uint32_t pages;
};

void names_init(struct names *names, struct arena *arena);
void names_free(struct names *names);

/* NULL for the empty name. One that is too long is cut. */
struct name_entry *names_intern(struct names *names, const char *text);

/* For one name and kind, references must not fall. `entry` may be NULL. */
void names_post(struct names *names, struct name_entry *entry, enum name_kind kind, uint64_t ref);

/* Call when the last name has come. */
void names_sort(struct names *names);

/* Call once, after names_sort(). Also sets the page_keys and the number of pages. */
void names_write(struct names *names, struct stream_writer *writer);

/* The entry whose `text` this is. */
static inline struct name_entry *name_entry_of(const char *text)
{
	return (struct name_entry *)(text - offsetof(struct name_entry, text));
}

#endif
