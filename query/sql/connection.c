#include "query/sql/connection.h"

#include "query/sql/tables.h"

static int allow_reading(void *unused, int action, const char *a, const char *b, const char *c,
			 const char *d)
{
	(void)unused, (void)b, (void)c, (void)d;
	if (action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
	    action == SQLITE_RECURSIVE)
		return SQLITE_OK;
	return action == SQLITE_PRAGMA && sqlite3_stricmp(a, "table_info") == 0 ? SQLITE_OK
										: SQLITE_DENY;
}

static const struct indexes *own_indexes(struct provider *provider, const char *schema,
					 struct error *error)
{
	if (!schema)
		return ((struct connection *)provider)->indexes;
	error_set(
		error, ERROR_UNSUPPORTED,
		"--sql has one kernel; to join two, load probedex-sqlite.so into the sqlite3 shell");
	return NULL;
}

/* The tables are created, so that sqlite_schema lists them. */
bool connection_open(struct connection *connection, struct question *question)
{
	*connection = (struct connection){ .provider.indexes = own_indexes,
					   .indexes = question->indexes };

	bool ok = sqlite3_open(":memory:", &connection->db) == SQLITE_OK &&
		  virtual_tables_add(connection->db, &connection->provider) == SQLITE_OK;

	for (size_t i = 0; ok && table_numbered(i); i++) {
		const char *name = table_numbered(i)->name;

		ok = sqlite3_exec(connection->db,
				  arena_printf(question->arena, "CREATE VIRTUAL TABLE %s USING %s",
					       name, name),
				  NULL, NULL, NULL) == SQLITE_OK;
	}
	return (ok && sqlite3_set_authorizer(connection->db, allow_reading, NULL) == SQLITE_OK) ||
	       fail(question->error, ERROR_UNSUPPORTED, "SQLite cannot make the tables: %s",
		    sqlite3_errmsg(connection->db));
}

void connection_close(struct connection *connection)
{
	sqlite3_close(connection->db);
}
