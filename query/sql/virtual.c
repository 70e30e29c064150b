#include "query/sql/virtual.h"

#include "query/sql/sources.h"

/* In a plan's number, above its narrowing. */
enum { HAS_SCHEMA = 1 << 8 };

struct virtual_table {
	sqlite3_vtab base;
	const struct table *table;
	struct provider *provider;
	int schema_column; /* the hidden one, which is the last */
};

struct scan {
	sqlite3_vtab_cursor base;
	struct question question; /* it has begun if it has indexes */
	const char *schema;
	void *row_mark; /* in its arena, where the rows of the current source begin */
	source_vec sources;
	uint32_t next_source, item;
	struct source source;
	item_vec items;

	/* What the work in hand is to do, and how it went. */
	const char *wanted_schema;
	struct key key;
	int column;
	sqlite3_context *result;
	bool is_ok;
};

static struct virtual_table *table_of(const struct scan *scan)
{
	return (struct virtual_table *)scan->base.pVtab;
}

/* The first argument is the module's name, which is that of its table. */
static int table_connect(sqlite3 *db, void *provider, int argc, const char *const *argv,
			 sqlite3_vtab **made, char **message)
{
	struct virtual_table table = { .provider = provider };
	sqlite3_str *sql = sqlite3_str_new(db);

	(void)argc, (void)message;
	for (size_t i = 0; !table.table; i++)
		if (!sqlite3_stricmp(table_numbered(i)->name, argv[0]))
			table.table = table_numbered(i);
	sqlite3_str_appendall(sql, "CREATE TABLE t(");
	for (const struct table_column *column = table.table->columns; column->name;
	     column++, table.schema_column++)
		sqlite3_str_appendf(sql, "%s %s, ", column->name, column->type);
	sqlite3_str_appendall(sql, "schema HIDDEN)");

	char *text = sqlite3_str_finish(sql);
	int status = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
	struct virtual_table *own = status == SQLITE_OK ? sqlite3_malloc(sizeof(*own)) : NULL;

	sqlite3_free(text);
	if (!own)
		return status == SQLITE_OK ? SQLITE_NOMEM : status;
	*own = table;
	*made = &own->base;
	return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
	sqlite3_free(table);
	return SQLITE_OK;
}

/* A narrowed scan may give too many rows, so SQLite still checks the constraint. */
static int table_plan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
	static const double costs[] = {
		[BY_NOTHING] = 1e7, [BY_MODULE] = 1e6, [BY_NAME] = 1e2, [BY_ID] = 1e1
	};
	const struct virtual_table *own = (struct virtual_table *)base;
	enum narrowing narrowing = BY_NOTHING;
	int best = -1, schema = -1, arguments = 0;

	for (int i = 0; i < plan->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];

		if (constraint->op != SQLITE_INDEX_CONSTRAINT_EQ || constraint->iColumn < 0)
			continue;
		if (constraint->iColumn == own->schema_column) {
			if (!constraint->usable)
				return SQLITE_CONSTRAINT;
			schema = i;
		} else if (constraint->usable &&
			   own->table->columns[constraint->iColumn].narrowing > narrowing &&
			   sqlite3_stricmp(sqlite3_vtab_collation(plan, i), "BINARY") == 0) {
			narrowing = own->table->columns[constraint->iColumn].narrowing;
			plan->idxStr = (char *)own->table->columns[constraint->iColumn].name;
			best = i;
		}
	}
	if (best >= 0)
		plan->aConstraintUsage[best].argvIndex = ++arguments;
	if (schema >= 0)
		plan->aConstraintUsage[schema].argvIndex = ++arguments;
	plan->idxNum = (int)narrowing | (schema >= 0 ? HAS_SCHEMA : 0);
	plan->estimatedCost = costs[narrowing];
	plan->estimatedRows = (sqlite3_int64)plan->estimatedCost;
	return SQLITE_OK;
}

static int scan_open(sqlite3_vtab *base, sqlite3_vtab_cursor **made)
{
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return SQLITE_NOMEM;
	((struct virtual_table *)base)->provider->scans++;
	*made = &scan->base;
	return SQLITE_OK;
}

static int scan_close(sqlite3_vtab_cursor *base)
{
	struct scan *scan = (struct scan *)base;
	struct provider *provider = table_of(scan)->provider;

	if (scan->question.indexes)
		question_end(&scan->question);
	free(scan);
	if (!--provider->scans && provider->idle)
		provider->idle(provider);
	return SQLITE_OK;
}

/* No failure may jump out through SQLite. */
static int attempt(struct scan *scan, void (*work)(void *scan))
{
	struct virtual_table *table = table_of(scan);
	struct provider *provider = table->provider;

	scan->is_ok = true;
	if (provider->is_exhausted || !rescue_run(work, scan, &provider->error)) {
		provider->is_exhausted = true;
		return SQLITE_NOMEM;
	}
	if (scan->is_ok)
		return SQLITE_OK;
	provider->error = *scan->question.error;
	sqlite3_free(table->base.zErrMsg);
	table->base.zErrMsg = sqlite3_mprintf("%s", provider->error.message);
	return provider->error.code == ERROR_BAD_INDEX ? SQLITE_CORRUPT : SQLITE_ABORT;
}

static void step(void *context)
{
	struct scan *scan = context;
	struct question *question = &scan->question;
	struct source *source = &scan->source;

	for (scan->item++; scan->is_ok && scan->item >= scan->items.count &&
			   scan->next_source < scan->sources.count;) {
		arena_rewind(question->arena, scan->row_mark);
		scan->row_mark = arena_mark(question->arena);
		*source = scan->sources.at[scan->next_source++];
		if (source->kind == SOURCE_BODY)
			source->body = store_body(source->module, source->number, question->arena);
		scan->items = (item_vec){ 0 };
		scan->item = 0;
		scan->is_ok = table_of(scan)->table->list(question, source, &scan->items);
		scan->is_ok &= question_intact(question);
	}
}

static int scan_next(sqlite3_vtab_cursor *base)
{
	return attempt((struct scan *)base, step);
}

static void start(void *context)
{
	struct scan *scan = context;
	struct question *question = &scan->question;
	struct provider *provider = table_of(scan)->provider;
	const struct indexes *indexes =
		provider->indexes(provider, scan->wanted_schema, question->error);

	scan->sources.count = scan->items.count = scan->next_source = 0;
	scan->is_ok = indexes;
	if (!indexes)
		return;
	if (question->indexes)
		question_clear(question);
	else
		question_begin(question, indexes, &(struct question_options){ 0 });
	question->indexes = indexes;
	scan->schema =
		scan->wanted_schema ? arena_strdup(question->arena, scan->wanted_schema) : NULL;
	scan->sources = sources_find(question, table_of(scan)->table->sources, scan->key);
	scan->row_mark = arena_mark(question->arena);
	scan->is_ok = question_intact(question);
	step(scan);
}

static int scan_start(sqlite3_vtab_cursor *base, int plan, const char *column, int argc,
		      sqlite3_value **argv)
{
	struct scan *scan = (struct scan *)base;

	(void)column;
	scan->key = (struct key){ .narrowing = (enum narrowing)(plan & ~HAS_SCHEMA) };
	if (scan->key.narrowing == BY_ID)
		scan->key.id = (uint64_t)sqlite3_value_int64(argv[0]);
	else if (scan->key.narrowing != BY_NOTHING)
		scan->key.text = (const char *)sqlite3_value_text(argv[0]);
	scan->wanted_schema =
		plan & HAS_SCHEMA ? (const char *)sqlite3_value_text(argv[argc - 1]) : NULL;
	return attempt(scan, start);
}

static int scan_ended(sqlite3_vtab_cursor *base)
{
	return ((struct scan *)base)->item >= ((struct scan *)base)->items.count;
}

static void give_column(void *context)
{
	struct scan *scan = context;
	struct cell cell = { &scan->question, &scan->source, &scan->items.at[scan->item],
			     scan->result };

	/* A store that has failed no longer has what the rows were listed from. */
	scan->is_ok = question_intact(&scan->question);
	if (!scan->is_ok)
		return;
	if (scan->column == table_of(scan)->schema_column)
		give_text(&cell, scan->schema);
	else
		table_of(scan)->table->columns[scan->column].give(&cell);
	scan->is_ok = question_intact(&scan->question);
}

static int scan_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	struct scan *scan = (struct scan *)base;

	scan->column = column;
	scan->result = result;
	return attempt(scan, give_column);
}

/* SQLite joins the scans of an OR by this. */
static int scan_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
	const struct scan *scan = (struct scan *)base;

	*id = source_row_id(&scan->question, &scan->source, scan->item);
	return SQLITE_OK;
}

int virtual_tables_add(sqlite3 *db, struct provider *provider)
{
	static const sqlite3_module module = {
		.xCreate = table_connect,
		.xConnect = table_connect,
		.xBestIndex = table_plan,
		.xDisconnect = table_disconnect,
		.xDestroy = table_disconnect,
		.xOpen = scan_open,
		.xClose = scan_close,
		.xFilter = scan_start,
		.xNext = scan_next,
		.xEof = scan_ended,
		.xColumn = scan_column,
		.xRowid = scan_row_id,
	};
	int status = SQLITE_OK;

	for (size_t i = 0; status == SQLITE_OK && table_numbered(i); i++)
		status = sqlite3_create_module(db, table_numbered(i)->name, &module, provider);
	return status;
}
