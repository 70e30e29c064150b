/* A database in memory whose only tables are virtual ones over the indexes. */
#ifndef QUERY_SQL_CONNECTION_H
#define QUERY_SQL_CONNECTION_H

#include "query/sql/virtual.h"

/* It must not be moved. */
struct connection {
	struct provider provider;
	const struct indexes *indexes;
	sqlite3 *db;
};

/* The database only reads, and opens no file. After a failure too, it must be closed. */
bool connection_open(struct connection *connection, struct question *question);
void connection_close(struct connection *connection);

#endif
