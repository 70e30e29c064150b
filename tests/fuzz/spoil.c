/*
 * spoil INDEX SEED: changes a few bytes inside one block and mends its checksum,
 * so that the damage gets past the store and reaches the resolver.
 */
#include <sqlite3.h>

#include "schema/block.h"
#include "schema/digest.h"

static bool spoil(sqlite3 *db, struct arena *arena, unsigned seed)
{
	sqlite3_stmt *select = NULL, *update = NULL;
	DEFER(statement_release, &select);
	DEFER(statement_release, &update);
	ZSTD_DCtx *unpacker = ZSTD_createDCtx();
	ZSTD_CCtx *packer = ZSTD_createCCtx();
	struct block block;
	struct error error;

	sqlite3_prepare_v2(
		db, "SELECT id, data FROM blocks LIMIT 1 OFFSET ? % (SELECT count(*) FROM blocks)",
		-1, &select, NULL);
	sqlite3_prepare_v2(db, "UPDATE blocks SET data = ? WHERE id = ?", -1, &update, NULL);
	sqlite3_bind_int64(select, 1, seed);
	sqlite3_step(select);

	struct plain_block plain = { .key = (uint64_t)sqlite3_column_int64(select, 0) };
	struct bytes stored = { .at = sqlite3_column_blob(select, 1) };

	stored.size = (size_t)sqlite3_column_bytes(select, 1);

	bool ok = block_unpack(plain.key, stored, unpacker, arena, &block);

	if (ok) {
		uint8_t *bytes = arena_copy(arena, block.plain.at, block.plain.size);
		size_t first = block.starts[0]; /* past the directory */

		for (int changes = 1 + rand_r(&seed) % 4; changes; changes--)
			bytes[first + (size_t)rand_r(&seed) % (block.plain.size - first)] ^=
				(uint8_t)(1 << rand_r(&seed) % 7);
		plain.bytes = (struct bytes){ bytes, block.plain.size };
		ok = block_pack(&plain, packer, arena, &stored, &error);
	}
	ZSTD_freeDCtx(unpacker);
	ZSTD_freeCCtx(packer);
	sqlite3_reset(select);
	sqlite3_bind_blob64(update, 1, stored.at, stored.size, SQLITE_STATIC);
	sqlite3_bind_int64(update, 2, (sqlite3_int64)plain.key);
	return ok && sqlite3_step(update) == SQLITE_DONE;
}

int main(int argc, char **argv)
{
	struct arena arena;
	sqlite3 *db = NULL;

	arena_init(&arena);
	DEFER(arena_free, &arena);

	bool ok = argc == 3 && sqlite3_open(argv[1], &db) == SQLITE_OK &&
		  sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL) == SQLITE_OK &&
		  spoil(db, &arena, (unsigned)strtoul(argv[2], NULL, 10));

	sqlite3_close(db);
	return !ok;
}
