/* Which sources a scan of a table goes through. */
#ifndef QUERY_SQL_SOURCES_H
#define QUERY_SQL_SOURCES_H

#include "query/sql/tables.h"

/* What a query compares a column with. */
struct key {
	enum narrowing narrowing;
	const char *text; /* or NULL */
	uint64_t id;
};

/* Those of all the question's indexes. Some of their rows may not have the key. */
source_vec sources_find(struct question *question, enum source_kind kind, struct key key);

/* A number for one of a source's rows that does not depend on how it was found. */
int64_t source_row_id(const struct question *question, const struct source *source, uint32_t item);

#endif
