#include "indexer/write/database.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "schema/base/partial.h"
#include "schema/digest.h"

/* Blocks are a few pages each, and small pages waste less at their ends. */
enum { PAGE_SIZE = 512 };

struct database {
	const char *path;
	struct partial partial;
	sqlite3 *db;
	sqlite3_stmt *insert_block;
};

static bool write_failed(const struct database *database, struct error *error)
{
	int cause = sqlite3_system_errno(database->db);

	return fail(error, ERROR_OUTPUT,
		    "cannot write %s: %s; make room or choose another place with -o",
		    database->path,
		    cause && sqlite3_errcode(database->db) == SQLITE_IOERR
			    ? strerror(cause)
			    : sqlite3_errmsg(database->db));
}

static bool may_replace(const char *path, struct error *error)
{
	uint8_t header[72] = { 0 };
	struct stat status;

	if (stat(path, &status) != 0)
		return true;
	if (!S_ISREG(status.st_mode))
		return fail(error, ERROR_OUTPUT, "%s is not a regular file; give -o a file's name",
			    path);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool empty = read(fd, header, sizeof(header)) == 0;
	struct cursor id = cursor_over((struct bytes){ header + 68, 4 });

	if (fd >= 0)
		close(fd);
	return empty || get_fixed(&id, 4, true) == FORMAT_APPLICATION_ID ||
	       fail(error, ERROR_OUTPUT,
		    "%s exists and is not an index; remove it or give -o another name", path);
}

static bool start(struct database *database, struct error *error)
{
	static const char schema[] =
#include "schema.sql.inc"
		;
	/* Nothing reads the file before it is whole and synced, so it needs no journal. */
	g_autofree char *settings = g_strdup_printf(
		"PRAGMA page_size = %d; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
		"PRAGMA application_id = %d; PRAGMA user_version = %d;",
		PAGE_SIZE, FORMAT_APPLICATION_ID, FORMAT_VERSION);
	/* An absolute path cannot be taken for a URI. */
	g_autofree char *path = realpath(database->partial.partial_path, NULL);

	if (sqlite3_open_v2(path, &database->db, SQLITE_OPEN_READWRITE, "unix-none") != SQLITE_OK ||
	    sqlite3_exec(database->db, settings, NULL, NULL, NULL) != SQLITE_OK ||
	    sqlite3_exec(database->db, schema, NULL, NULL, NULL) != SQLITE_OK ||
	    sqlite3_prepare_v2(database->db, "INSERT INTO blocks VALUES (?, ?)", -1,
			       &database->insert_block, NULL) != SQLITE_OK)
		return write_failed(database, error);
	return true;
}

struct database *database_create(const char *path, struct error *error)
{
	struct database *database = g_new(struct database, 1);

	*database = (struct database){ .path = path, .partial = PARTIAL_CLOSED };
	if (may_replace(path, error) &&
	    partial_begin(&database->partial, path, PARTIAL_FAILS_IF_BUSY, error) &&
	    start(database, error))
		return database;
	database_close(database);
	return NULL;
}

static bool run(sqlite3_stmt *statement)
{
	return sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK;
}

bool database_add_blocks(struct database *database, const packed_vec *blocks, struct error *error)
{
	vec_each (block, blocks) {
		sqlite3_bind_int64(database->insert_block, 1, (sqlite3_int64)block->key);
		sqlite3_bind_blob64(database->insert_block, 2, block->stored.at, block->stored.size,
				    SQLITE_STATIC);
		if (!run(database->insert_block))
			return write_failed(database, error);
	}
	return true;
}

/* Runs an INSERT that uses any of ?1 for a number, and ?2 and ?3 for text. */
static bool insert(sqlite3 *db, const char *sql, uint32_t number, const char *first,
		   const char *second)
{
	sqlite3_stmt *statement = NULL;
	DEFER(statement_release, &statement);

	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
		return false;
	sqlite3_bind_int64(statement, 1, number);
	sqlite3_bind_text(statement, 2, first, -1, SQLITE_STATIC);
	if (second)
		sqlite3_bind_text(statement, 3, second, -1, SQLITE_STATIC);
	return run(statement);
}

static bool insert_meta(sqlite3 *db, const char *key, const char *value)
{
	return value && insert(db, "INSERT INTO meta VALUES (?2, ?3)", 0, key, value);
}

static bool fill_tables(sqlite3 *db, const struct catalog *catalog, const char *recipe)
{
	struct arena arena;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	vec_each (page_key, &catalog->names.page_keys)
		if (!insert(db, "INSERT INTO names VALUES (?2, ?1)", page_key->page,
			    page_key->first, NULL))
			return false;
	vec_each (object, &catalog->objects)
		if (!insert(db, "INSERT INTO objects VALUES (?1, ?2, ?3)",
			    (uint32_t)(object - catalog->objects.at), object->name,
			    bytes_hex(&arena, object->build_id)))
			return false;
	return insert_meta(db, "release", catalog->build.release) &&
	       insert_meta(db, "architecture", catalog->build.arch) &&
	       insert_meta(db, "indexer", PROBEDEX_VERSION) && insert_meta(db, "recipe", recipe) &&
	       insert_meta(db, "digest", digest_of(db, &arena));
}

bool database_publish(struct database *database, const struct catalog *catalog, const char *recipe,
		      uint64_t *size, struct error *error)
{
	if (!fill_tables(database->db, catalog, recipe) ||
	    sqlite3_exec(database->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
		return write_failed(database, error);
	*size = (uint64_t)lseek(database->partial.fd, 0, SEEK_END);
	return partial_commit(&database->partial, error) ||
	       fail(error, ERROR_OUTPUT, "%s; make room or choose another place with -o",
		    error->message);
}

static bool has_meta(sqlite3 *db, const char *key, const char *value)
{
	sqlite3_stmt *select = NULL;
	DEFER(statement_release, &select);

	return value &&
	       sqlite3_prepare_v2(db, "SELECT 1 FROM meta WHERE key = ? AND value = ?", -1, &select,
				  NULL) == SQLITE_OK &&
	       sqlite3_bind_text(select, 1, key, -1, SQLITE_STATIC) == SQLITE_OK &&
	       sqlite3_bind_text(select, 2, value, -1, SQLITE_STATIC) == SQLITE_OK &&
	       sqlite3_step(select) == SQLITE_ROW;
}

bool database_is_current(const char *path, const char *recipe)
{
	struct arena arena;
	g_autofree char *absolute =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
	sqlite3 *db = NULL;

	arena_init(&arena);
	DEFER(arena_free, &arena);

	bool current =
		absolute &&
		sqlite3_open_v2(absolute, &db, SQLITE_OPEN_READONLY, "unix-none") == SQLITE_OK &&
		sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) == SQLITE_OK &&
		has_meta(db, "indexer", PROBEDEX_VERSION) && has_meta(db, "recipe", recipe) &&
		has_meta(db, "digest", digest_of(db, &arena));

	sqlite3_close(db);
	return current;
}

void database_close(struct database *database)
{
	if (!database)
		return;
	sqlite3_finalize(database->insert_block);
	sqlite3_close(database->db);
	partial_end(&database->partial);
	g_free(database);
}
