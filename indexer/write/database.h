/*
 * The index file.
 *
 * It is written as INDEX.partial and renamed when it is whole, so INDEX is
 * always either the old index or the new. A lock on the partial file keeps two
 * runs apart, and what a killed run left is taken over by the next.
 */
#ifndef INDEXER_WRITE_DATABASE_H
#define INDEXER_WRITE_DATABASE_H

#include "indexer/write/catalog.h"

struct database;

/* NULL on failure. Refuses to replace a file that is not an index. */
struct database *database_create(const char *path, struct error *error);

/* In the order of their keys. */
bool database_add_blocks(struct database *database, const packed_vec *blocks, struct error *error);

/* Fills the other tables, and puts the file in place. `recipe` stands for what it was made from. */
bool database_publish(struct database *database, const struct catalog *catalog, const char *recipe,
		      uint64_t *size, struct error *error);

/* Whether the file is an undamaged index that this version made from this recipe. */
bool database_is_current(const char *path, const char *recipe);

/* Removes the partial file unless it was published. */
void database_close(struct database *database);

#endif
