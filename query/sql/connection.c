#include "query/sql/connection.h"

#include "query/sql/tables.h"
#include "schema/base/text.h"

/* A subprogram's id is the reference to its body, under the number of its index. */
enum { ID_STORE_SHIFT = 56 };

struct virtual_table {
	sqlite3_vtab base;
	const struct table *table;
	struct question *question;
};

struct scan {
	sqlite3_vtab_cursor base;
	const struct table *table;
	struct question question;
	void *row_mark; /* in its arena, where the rows of the current source begin */
	VEC(struct source) sources;
	uint32_t next_source, item;
	struct source source;
	item_vec items;
};

/* The arguments end with the table's number. */
static int table_connect(sqlite3 *db, void *question, int argc, const char *const *argv,
			 sqlite3_vtab **made, char **message)
{
	const struct table *table = table_numbered(strtoul(argv[argc - 1], NULL, 10));
	struct arena *arena = ((struct question *)question)->arena;
	struct virtual_table *own = arena_new(arena, struct virtual_table);
	string_vec columns = { 0 };

	(void)message;
	for (const struct table_column *column = table->columns; column->name; column++)
		vec_push(arena, &columns, arena_printf(arena, "%s %s", column->name, column->type));
	*own = (struct virtual_table){ .table = table, .question = question };
	*made = &own->base;
	return sqlite3_declare_vtab(
		db, arena_printf(arena, "CREATE TABLE t(%s)",
				 strings_join(arena, &columns, ", ", columns.count)));
}

static int table_disconnect(sqlite3_vtab *table)
{
	(void)table;
	return SQLITE_OK;
}

/* A narrowed scan may give too many rows, so SQLite still checks the constraint. */
static int table_plan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
	static const double costs[] = {
		[BY_NOTHING] = 1e7, [BY_MODULE] = 1e6, [BY_FUNCTION] = 1e2, [BY_SUBPROGRAM_ID] = 1e1
	};
	const struct table *table = ((struct virtual_table *)base)->table;
	int best = -1;

	plan->idxNum = BY_NOTHING;
	for (int i = 0; i < plan->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];

		if (constraint->usable && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
		    constraint->iColumn >= 0 &&
		    (int)table->columns[constraint->iColumn].narrowing > plan->idxNum &&
		    sqlite3_stricmp(sqlite3_vtab_collation(plan, i), "BINARY") == 0) {
			plan->idxNum = (int)table->columns[constraint->iColumn].narrowing;
			plan->idxStr = (char *)table->columns[constraint->iColumn].name;
			best = i;
		}
	}
	if (best >= 0)
		plan->aConstraintUsage[best].argvIndex = 1;
	plan->estimatedCost = costs[plan->idxNum];
	plan->estimatedRows = (sqlite3_int64)plan->estimatedCost;
	return SQLITE_OK;
}

static int scan_open(sqlite3_vtab *base, sqlite3_vtab_cursor **made)
{
	const struct virtual_table *table = (struct virtual_table *)base;
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return SQLITE_NOMEM;
	question_begin(&scan->question, table->question->indexes, &table->question->options);
	scan->table = table->table;
	*made = &scan->base;
	return SQLITE_OK;
}

static int scan_close(sqlite3_vtab_cursor *base)
{
	question_end(&((struct scan *)base)->question);
	free(base);
	return SQLITE_OK;
}

static int scan_next(sqlite3_vtab_cursor *base)
{
	struct scan *scan = (struct scan *)base;

	for (scan->item++;
	     scan->item >= scan->items.count && scan->next_source < scan->sources.count;) {
		struct source *source = &scan->source;

		arena_rewind(scan->question.arena, scan->row_mark);
		scan->row_mark = arena_mark(scan->question.arena);
		*source = scan->sources.at[scan->next_source++];
		if (!source->is_unit)
			source->body =
				store_body(source->module, source->number, scan->question.arena);
		scan->items = (item_vec){ 0 };
		scan->item = 0;

		bool listed = scan->table->list(&scan->question, source, &scan->items);

		if (!question_intact(&scan->question))
			return SQLITE_CORRUPT;
		if (!listed) {
			*((struct virtual_table *)base->pVtab)->question->error =
				*scan->question.error;
			return SQLITE_ABORT;
		}
	}
	return SQLITE_OK;
}

static void add_body(struct scan *scan, uint32_t store, uint64_t ref)
{
	vec_push(scan->question.arena, &scan->sources,
		 (struct source){ .module = store_module(scan->question.indexes->stores.at[store],
							 ref_object(ref)),
				  .number = (uint32_t)ref_number(ref),
				  .id = (int64_t)((uint64_t)store << ID_STORE_SHIFT | ref) });
}

/* A damaged index may give any counts, so the last body and unit are read before any is listed. */
static void add_module(struct scan *scan, uint32_t store, const struct module *module)
{
	const struct object *object = &module->object;
	uint32_t units = scan->table->has_globals ? object->units : 0;

	if (object->bodies)
		store_body(module, object->bodies - 1, scan->question.arena);
	if (units)
		store_unit(module, units - 1);
	if (!question_intact(&scan->question))
		return;
	for (uint32_t i = 0; i < object->bodies && i < MAX_ARRAY; i++)
		add_body(scan, store, ref_make(module->number, i));
	for (uint32_t i = 0; i < units && i < MAX_ARRAY; i++)
		vec_push(scan->question.arena, &scan->sources,
			 (struct source){ .module = module, .number = i, .is_unit = true });
}

static void add_sources(struct scan *scan, uint32_t number, enum narrowing narrowing,
			sqlite3_value *value)
{
	struct store *store = scan->question.indexes->stores.at[number];
	uint32_t objects = store_build(store)->objects;

	if (narrowing == BY_SUBPROGRAM_ID) {
		uint64_t id = (uint64_t)sqlite3_value_int64(value);

		if (id >> ID_STORE_SHIFT == number && ref_object(id) < objects &&
		    ref_number(id) < store_module(store, ref_object(id))->object.bodies)
			add_body(scan, number, ref_make(ref_object(id), id));
		return;
	}

	const char *text = value ? (const char *)sqlite3_value_text(value) : NULL;
	struct name name =
		text ? store_name(store, text, scan->question.arena) : (struct name){ 0 };

	if (narrowing == BY_FUNCTION)
		vec_each (ref, &name.refs[NAMED_BODY])
			add_body(scan, number, *ref);
	if (narrowing == BY_MODULE)
		vec_each (ref, &name.refs[NAMED_OBJECT])
			add_module(scan, number, store_module(store, ref_object(*ref)));
	for (uint32_t i = 0; narrowing == BY_NOTHING && i < objects; i++)
		if (!store_is_replaced(store, i))
			add_module(scan, number, store_module(store, i));
}

static int scan_start(sqlite3_vtab_cursor *base, int narrowing, const char *column, int argc,
		      sqlite3_value **argv)
{
	struct scan *scan = (struct scan *)base;

	(void)column;
	question_clear(&scan->question);
	scan->sources = (__typeof__(scan->sources)){ 0 };
	scan->items.count = scan->next_source = 0;
	for (uint32_t i = 0; i < scan->question.indexes->stores.count; i++)
		add_sources(scan, i, (enum narrowing)narrowing, argc ? argv[0] : NULL);
	scan->row_mark = arena_mark(scan->question.arena);
	return scan_next(base);
}

static int scan_ended(sqlite3_vtab_cursor *base)
{
	return ((struct scan *)base)->item >= ((struct scan *)base)->items.count;
}

static int scan_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	struct scan *scan = (struct scan *)base;

	/* A store that has failed no longer has what the rows were listed from. */
	if (!question_intact(&scan->question))
		return SQLITE_CORRUPT;
	scan->table->columns[column].give(&(struct cell){ &scan->question, &scan->source,
							  &scan->items.at[scan->item], result });
	return SQLITE_OK;
}

/* SQLite joins the scans of an OR by this, so it must not depend on how a row was reached. */
static int scan_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
	const struct scan *scan = (struct scan *)base;
	const struct source *source = &scan->source;
	uint64_t store = 0;

	while (scan->question.indexes->stores.at[store] != source->module->store)
		store++;

	/* The row and the body have 21 bits each, the unit 1, the object 16, and the index 5. */
	*id = (sqlite3_int64)(store << 59 | (uint64_t)source->module->number << 43 |
			      (uint64_t)source->is_unit << 42 | (uint64_t)source->number << 21 |
			      scan->item);
	return SQLITE_OK;
}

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

/* If xCreate were table_connect() itself, SQLite would make the module a table too. */
static int table_create(sqlite3 *db, void *question, int argc, const char *const *argv,
			sqlite3_vtab **made, char **message)
{
	return argc > 3 ? table_connect(db, question, argc, argv, made, message) : SQLITE_ERROR;
}

sqlite3 *connection_open(struct question *question)
{
	static const sqlite3_module module = {
		.xCreate = table_create,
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
	sqlite3 *db = NULL;
	bool ok = sqlite3_open(":memory:", &db) == SQLITE_OK &&
		  sqlite3_create_module(db, "packed", &module, question) == SQLITE_OK;

	for (size_t i = 0; ok && table_numbered(i); i++)
		ok = sqlite3_exec(db,
				  arena_printf(question->arena,
					       "CREATE VIRTUAL TABLE %s USING packed(%zu)",
					       table_numbered(i)->name, i),
				  NULL, NULL, NULL) == SQLITE_OK;
	if (ok && sqlite3_set_authorizer(db, allow_reading, NULL) == SQLITE_OK)
		return db;
	error_set(question->error, ERROR_UNSUPPORTED, "SQLite cannot make the tables: %s",
		  sqlite3_errmsg(db));
	sqlite3_close(db);
	return NULL;
}
