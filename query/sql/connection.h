/* A database in memory whose only tables are virtual ones over the indexes. */
#ifndef QUERY_SQL_CONNECTION_H
#define QUERY_SQL_CONNECTION_H

#include <sqlite3.h>

#include "query/store/question.h"

/* The database only reads, and opens no file. The question must outlive it. NULL on failure. */
sqlite3 *connection_open(struct question *question);

#endif
