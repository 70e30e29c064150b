/* Collects what each name leads to, and writes it all out in order. */
#ifndef INDEXER_WRITE_NAMES_H
#define INDEXER_WRITE_NAMES_H

#include <glib.h>

#include "indexer/write/stream.h"
#include "schema/name.h"

struct name_entry {
	uint32_t number; /* in the order of arrival */
	uint8_t kinds;	 /* a bit for each kind that it has references of */
	char text[];
};

/* The first name of a block, and its page. */
struct signpost {
	const char *first;
	uint32_t page;
};

struct names {
	struct arena *arena;
	GHashTable *by_text;
	GPtrArray *entries;
	GArray *postings;
	VEC(struct signpost) signposts;
	uint32_t pages;
};

void names_init(struct names *names, struct arena *arena);
void names_free(struct names *names);

/* NULL for a name that is empty or too long to be asked for. */
struct name_entry *names_intern(struct names *names, const char *text);

/* For one name and kind, references must not fall. `entry` may be NULL. */
void names_post(struct names *names, struct name_entry *entry, enum name_kind kind, uint64_t ref);

/* Also sets the signposts and the number of pages. Call once. */
void names_write(struct names *names, struct stream_writer *writer);

#endif
