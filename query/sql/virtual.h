/* The tables, as SQLite's virtual tables. */
#ifndef QUERY_SQL_VIRTUAL_H
#define QUERY_SQL_VIRTUAL_H

#include "query/sql/api.h"
#include "query/store/question.h"

/* Gives the tables their indexes. */
struct provider {
	/* `schema` is a table's argument, as in types('old'), or NULL. It gives NULL on failure. */
	const struct indexes *(*indexes)(struct provider *provider, const char *schema,
					 struct error *error);

	/* Called when no scan is open, so that no record is in use. It may be NULL. */
	void (*idle)(struct provider *provider);

	unsigned scans;
	bool is_exhausted;  /* memory ran out in a scan, after which no record can be trusted */
	struct error error; /* of the last scan that ended with SQLITE_ABORT or SQLITE_CORRUPT */
};

/*
 * Adds a module for each table, under the table's name, by which a query can use it as it is. The
 * provider must outlive the connection. Gives SQLite's status.
 */
int virtual_tables_add(sqlite3 *db, struct provider *provider);

#endif
