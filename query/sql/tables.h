/* The packed facts as rows. docs/scripting.md describes the columns. */
#ifndef QUERY_SQL_TABLES_H
#define QUERY_SQL_TABLES_H

#include "query/sites/calls.h"
#include "query/sql/api.h"
#include "query/types/outline.h"

enum source_kind { SOURCE_BODY, SOURCE_UNIT, SOURCE_TYPE, SOURCE_ALIASES, SOURCE_MODULE };

/* What rows are made from. */
struct source {
	enum source_kind kind;
	const struct module *module; /* for a type, the first of its index */
	uint64_t number;	     /* of the body, unit or type; or the address of the aliases */
	uint32_t definition;	     /* of a tag, by its position */
	int64_t id;		     /* of a body or a type, among those of all indexes */
	const struct body *body;     /* while it is being read */
};

typedef VEC(struct source) source_vec;

/* One row, by position; its values are worked out only if they are asked for. */
struct item {
	uint32_t scope;
	uint32_t index;			 /* of a line's row, a variable, a member or a symbol */
	const struct location *location; /* NULL for a variable's fixed one */
	bool everywhere;
	const struct call *call;
	const struct outline_member *member;
	const struct member *enumerator;
};

typedef VEC(struct item) item_vec;

/* Which sources an equality on a column confines a search to. */
enum narrowing { BY_NOTHING, BY_MODULE, BY_NAME, BY_ID };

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
	enum source_kind sources;	 /* with SOURCE_UNIT, it has the bodies too */
	struct table_column columns[16]; /* ends at the first without a name */
};

#define TEXT(name, give) { name, "TEXT", give, BY_NOTHING }
#define NUMBER(name, give) { name, "INTEGER", give, BY_NOTHING }
#define NAME(name, give) { name, "TEXT", give, BY_NAME }
#define MODULE { "module", "TEXT", give_module, BY_MODULE }

/* An empty text, and line 0, are NULL. */
void give_text(const struct cell *cell, const char *text);
void give_number(const struct cell *cell, uint64_t number);
void give_line(const struct cell *cell, uint32_t line);
void give_address(const struct cell *cell, uint64_t address);
void give_module(const struct cell *cell);

/* The `list` of a table that has one row for each source. */
bool list_itself(struct question *question, const struct source *source, item_vec *items);

/* Each gives NULL past its last. */
const struct table *code_table(size_t number);
const struct table *type_table(size_t number);
const struct table *symbol_table(size_t number);

/* All of those. */
const struct table *table_numbered(size_t number);

#endif
