/*
 * probedex-sqlite.so gives any client of SQLite the tables of --sql, on the indexes that it has
 * opened or attached. Each is opened once more, by the store, which trusts nothing in it.
 */
#include <sys/stat.h>

#include "query/sql/virtual.h"

SQLITE_EXTENSION_INIT1

struct opened {
	struct opened *next;
	struct stat status; /* of its file, which the indexer may replace */
	struct indexes indexes;
};

struct extension {
	struct provider provider;
	sqlite3 *db;
	struct opened *opened;
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const struct indexes *indexes_of_schema(struct provider *provider, const char *schema,
					       struct error *error)
{
	struct extension *extension = (struct extension *)provider;
	const char *path = sqlite3_db_filename(extension->db, schema ? schema : "main");
	struct stat status;

	if (!path || stat(path, &status) != 0) {
		error_set(
			error, ERROR_NO_INDEX,
			"the database %s is no file; open an index, or ATTACH one under that name",
			schema ? schema : "main");
		return NULL;
	}
	for (const struct opened *known = extension->opened; known; known = known->next)
		if (known->indexes.stores.count && is_same_file(&known->status, &status))
			return &known->indexes;

	struct opened *opened = allocated(calloc(1, sizeof(*opened)));

	*opened = (struct opened){ .next = extension->opened, .status = status };
	extension->opened = opened;
	indexes_init(&opened->indexes);
	return indexes_add(&opened->indexes,
			   store_open(arena_strdup(opened->indexes.arena, path), error), error)
		       ? &opened->indexes
		       : NULL;
}

static void close_opened(struct opened **link)
{
	struct opened *opened = *link;

	*link = opened->next;
	indexes_free(&opened->indexes);
	free(opened);
}

/* A client may go through a fleet's indexes, so only the last few stay open. */
static void trim(struct provider *provider)
{
	enum { MOST_KEPT = 4 };
	struct opened **link = &((struct extension *)provider)->opened;

	for (unsigned kept = 0; *link && kept < MOST_KEPT && !provider->is_exhausted;
	     kept++, link = &(*link)->next)
		indexes_trim(&(*link)->indexes);
	while (*link)
		close_opened(link);
	provider->is_exhausted = false;
}

static void release(void *context)
{
	struct extension *extension = context;

	while (extension->opened)
		close_opened(&extension->opened);
	free(extension);
}

static void give_version(sqlite3_context *result, int argc, sqlite3_value **argv)
{
	(void)argc, (void)argv;
	sqlite3_result_text(result, PROBEDEX_VERSION, -1, SQLITE_STATIC);
}

/* SQLite makes this name from the letters of the file's. */
__attribute__((visibility("default"))) int
sqlite3_probedexsqlite_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

int sqlite3_probedexsqlite_init(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
	SQLITE_EXTENSION_INIT2(api);

	/* A second load would free what the tables of the first still use. */
	if (sqlite3_exec(db, "SELECT probedex_version()", NULL, NULL, NULL) == SQLITE_OK)
		return SQLITE_OK;

	struct extension *extension = calloc(1, sizeof(*extension));

	(void)message;
	if (!extension)
		return SQLITE_NOMEM;
	*extension = (struct extension){ .provider = { .indexes = indexes_of_schema, .idle = trim },
					 .db = db };

	/* The function owns the extension, and so ends it with the connection. */
	int status = sqlite3_create_function_v2(db, "probedex_version", 0, SQLITE_UTF8, extension,
						give_version, NULL, NULL, release);

	return status == SQLITE_OK ? virtual_tables_add(db, &extension->provider) : status;
}
