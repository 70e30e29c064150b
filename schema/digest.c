#include "schema/digest.h"

#include <xxhash.h>

#include "schema/base/bytes.h"

void statement_release(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

/* Each value goes in as its length in decimal, a colon, and its text or bytes. */
static bool hash_table(sqlite3 *db, const char *table, XXH3_state_t *state)
{
	sqlite3_stmt *rows = NULL;
	DEFER(statement_release, &rows);
	char *sql = sqlite3_mprintf("SELECT * FROM \"%w\" %s ORDER BY 1", table,
				    strcmp(table, "meta") == 0 ? "WHERE key != 'digest'" : "");
	int status = sqlite3_prepare_v2(db, sql, -1, &rows, NULL);

	sqlite3_free(sql);
	if (status != SQLITE_OK)
		return false;
	XXH3_128bits_update(state, table, strlen(table) + 1);
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		for (int column = 0; column < sqlite3_column_count(rows); column++) {
			const void *value = sqlite3_column_blob(rows, column);
			int size = sqlite3_column_bytes(rows, column);
			char length[16];

			sqlite3_snprintf(sizeof(length), length, "%d:", size);
			XXH3_128bits_update(state, length, strlen(length));
			XXH3_128bits_update(state, value, (size_t)size);
		}
	}
	return status == SQLITE_DONE;
}

const char *digest_of(sqlite3 *db, struct arena *arena)
{
	sqlite3_stmt *tables = NULL;
	DEFER(statement_release, &tables);
	XXH128_canonical_t digest;
	XXH3_state_t state;
	int status;

	XXH3_128bits_reset(&state);
	if (sqlite3_prepare_v2(db,
			       "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT "
			       "NULL ORDER BY name",
			       -1, &tables, NULL) != SQLITE_OK)
		return NULL;
	while ((status = sqlite3_step(tables)) == SQLITE_ROW)
		if (!hash_table(db, (const char *)sqlite3_column_text(tables, 0), &state))
			return NULL;
	if (status != SQLITE_DONE)
		return NULL;
	XXH128_canonicalFromHash(&digest, XXH3_128bits_digest(&state));
	return bytes_hex(arena, (struct bytes){ digest.digest, sizeof(digest.digest) });
}
