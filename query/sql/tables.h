/* The packed facts as rows. docs/sql.md describes the columns. */
#ifndef QUERY_SQL_TABLES_H
#define QUERY_SQL_TABLES_H

#include <sqlite3.h>

#include "query/sites/calls.h"

/* What rows are made from: a body, or a unit's globals. */
struct source {
	const struct module *module;
	uint32_t number;
	bool is_unit;
	int64_t id;		 /* of a body, among those of all indexes */
	const struct body *body; /* while it is being read */
};

/* One row, by position; its values are worked out only if they are asked for. */
struct item {
	uint32_t scope;
	uint32_t index;			 /* of a line's row or a variable */
	const struct location *location; /* NULL for a variable's fixed one */
	bool everywhere;
	const struct call *call;
};

typedef VEC(struct item) item_vec;

/* Which sources an equality on a column confines a search to. */
enum narrowing { BY_NOTHING, BY_MODULE, BY_FUNCTION, BY_SUBPROGRAM_ID };

struct cell {
	struct question *question;
	const struct source *source;
	const struct item *item;
	sqlite3_context *result;
};

struct table_column {
	const char *name, *type;
	void (*give)(const struct cell *cell); /* giving nothing gives NULL */
	enum narrowing narrowing;
};

struct table {
	const char *name;
	bool (*list)(struct question *question, const struct source *source, item_vec *items);
	bool has_globals;
	struct table_column columns[16]; /* ends at the first without a name */
};

/* NULL past the last. */
const struct table *table_numbered(size_t number);

#endif
