/* The digest of an index's content, which the indexer stores and --check recomputes. */
#ifndef SCHEMA_DIGEST_H
#define SCHEMA_DIGEST_H

#include <sqlite3.h>

#include "schema/base/arena.h"

/*
 * Hashes every row of every table but the digest's own, and gives the hash in
 * hexadecimal. NULL on an error, which sqlite3_errmsg() describes.
 */
const char *digest_of(sqlite3 *db, struct arena *arena);

/* For DEFER(). */
void statement_release(sqlite3_stmt **statement);

#endif
