/* Reading all of an index: to verify it, and to see where its bytes go. */
#include <sys/stat.h>

#include "query/store/internal.h"
#include "schema/base/text.h"
#include "schema/digest.h"

/* Each step of these statements reads on through the file, so they end without a limit. */
static sqlite3_stmt *scan(struct store *store, const char *sql)
{
	sqlite3_progress_handler(store->db, 0, NULL, NULL);
	return store_prepare(store, sql);
}

static bool next_row(struct store *store, sqlite3_stmt *statement)
{
	int status = store->failed ? SQLITE_DONE : sqlite3_step(statement);

	if (status != SQLITE_ROW && status != SQLITE_DONE)
		store_damaged(store, NULL);
	return status == SQLITE_ROW;
}

static struct bytes stored_block(sqlite3_stmt *row)
{
	const uint8_t *data = sqlite3_column_blob(row, 1);

	return (struct bytes){ data, (size_t)sqlite3_column_bytes(row, 1) };
}

void store_measure(struct store *store, struct store_sizes *sizes)
{
	sqlite3_stmt *blocks = scan(store, "SELECT id, data FROM blocks");
	DEFER(statement_release, &blocks);
	struct stat status;

	*sizes = (struct store_sizes){ .file = stat(store->path, &status) == 0
						       ? (uint64_t)status.st_size
						       : 0 };
	while (next_row(store, blocks)) {
		enum stream stream = key_stream((uint64_t)sqlite3_column_int64(blocks, 0));
		struct stream_size *size = &sizes->streams[stream < STREAM_END ? stream : 0];
		struct bytes stored = stored_block(blocks);

		size->blocks++;
		size->stored += stored.size;
		size->plain += block_plain_size(stored);
	}
}

/* A bucket's types must be enums, and the next bucket must start where it ends. */
static void check_enum_bucket(struct store *store, uint64_t key)
{
	const struct enum_bucket *bucket = store_enum_bucket(store, (uint32_t)key);

	if (!bucket)
		return;
	vec_each (type, &bucket->types)
		if (store_type(store, *type)->kind != TYPE_ENUM)
			store_damaged_record(store, key);
	if (bucket->hashes <= UINT32_MAX - (uint32_t)key)
		store_enum_bucket(store, (uint32_t)(key + bucket->hashes));
}

/* A page's calls must not be before its key, and each callee must have a symbol or a name. */
static void check_calls(const struct module *module, uint64_t key, struct arena *arena)
{
	struct call_walk walk = { .module = module, .end = ref_number(key) + 1 };

	store_previous_calls(&walk, arena);

	bool sound = !walk.page.calls.count || walk.page.calls.at->address >= ref_number(key);

	vec_each (callee, &walk.page.callees) {
		if (*callee == CALLEE_RETURN)
			continue;

		const struct aliases *aliases = store_aliases(module, *callee);

		if (*callee < CALLEE_IMPORTED)
			sound &= aliases && aliases->address == *callee;
		else if (!*store_name_text(module->store, (uint32_t)(*callee - CALLEE_IMPORTED)))
			sound = false;
	}
	if (!sound)
		store_damaged_record(module->store, key);
}

static void check_record(struct store *store, uint64_t key, struct arena *arena)
{
	uint64_t number = ref_number(key);
	enum stream stream = key_stream(key);
	const struct module *module = store_module(store, ref_object(key));

	if (stream == STREAM_BODIES)
		store_body(module, number, arena);
	else if (stream == STREAM_UNITS)
		store_unit(module, number);
	else if (stream == STREAM_SYMBOLS)
		store_aliases(module, number);
	else if (stream == STREAM_NOKPROBE)
		store_nokprobe(module, number);
	else if (stream == STREAM_FUNCTIONS)
		store_declaration(store, number);
	else if (stream == STREAM_LOCALS)
		store_function(store, number);
	else if (stream == STREAM_TEXTS)
		store_source(store, number, &(struct bytes){ 0 });
	else if (stream == STREAM_STATEMENTS)
		store_statements(store, number);
	else if (stream == STREAM_TYPES)
		store_type(store, number);
	else if (stream == STREAM_FILES)
		store_file(store, number);
	else if (stream == STREAM_ENUMERATORS)
		check_enum_bucket(store, key);
	else if (stream == STREAM_ENUM_UNITS)
		store_enum_units(store, number);
	else if (stream == STREAM_LOCAL_ENUMS)
		store_local_enums(store);
	else if (stream == STREAM_DOUBTS)
		store_doubt(module, (struct view_address){ number, 0 });
	else if (stream == STREAM_HAZARDS)
		store_hazards(module, number);
	else if (stream == STREAM_TRACEPOINTS)
		store_tracepoints(module);
	else if (stream == STREAM_LABELS)
		store_labels(store, number, &(label_vec){ 0 });
	else if (stream == STREAM_CALLS)
		check_calls(module, key, arena);
	else if (key == key_make(STREAM_TYPE_DETAILS, DETAIL_PATHS))
		store_place_path(store, (struct type_place){ 0 });
	else if (stream == STREAM_TYPE_DETAILS)
		store_type_detail(store, number);
	else if (stream == STREAM_FUNCTION_DETAILS)
		store_function_detail(store, number);
	else if (stream == STREAM_OBJECT_DETAILS)
		store_object_detail(module);
	else if (stream == STREAM_UNWIND)
		store_unwind_page(module, number);
	else if (key == key_make(STREAM_MACROS, MACRO_DIRECTORY))
		store_check_macros(store);
}

static void check_records(struct store *store, struct arena *arena)
{
	sqlite3_stmt *blocks = scan(store, "SELECT id, data FROM blocks");
	DEFER(statement_release, &blocks);

	while (next_row(store, blocks)) {
		uint64_t key = (uint64_t)sqlite3_column_int64(blocks, 0);
		void *mark = arena_mark(arena);
		struct block block;

		if (!block_unpack(key, stored_block(blocks), store->zstd, arena, &block))
			store_damaged_record(store, key);
		for (uint32_t i = 0; !store->failed && i < block.records; i++) {
			void *inner = arena_mark(arena);

			check_record(store, block.keys[i], arena);
			arena_rewind(arena, inner);
		}
		arena_rewind(arena, mark);
		store_forget(store);
	}
	for (struct name_walk walk = { .store = store, .prefix = "" }; store_walk_next(&walk);)
		continue;
}

/* The one text that a statement gives must be `expected`. */
static void expect(struct store *store, const char *sql, const char *expected,
		   const char *otherwise)
{
	sqlite3_stmt *statement = scan(store, sql);
	DEFER(statement_release, &statement);
	const char *text =
		next_row(store, statement) ? (const char *)sqlite3_column_text(statement, 0) : NULL;

	if (!text || !text_is(text, expected))
		store_damaged(store, otherwise);
}

/* The integrity check would compute any expression of an index, column or constraint. */
static void check_schema(struct store *store)
{
	sqlite3_stmt *entries = scan(store, "SELECT type = 'table', name FROM sqlite_schema");
	DEFER(statement_release, &entries);

	while (next_row(store, entries)) {
		if (sqlite3_column_int(entries, 0))
			store_require_plain(store, (const char *)sqlite3_column_text(entries, 1));
		else
			store_damaged(store, "its schema has more than tables");
	}
	sqlite3_exec(store->db, "PRAGMA ignore_check_constraints = ON", NULL, NULL, NULL);
}

const char *store_digest(struct store *store, struct arena *arena)
{
	store_require_plain(store, "meta");

	sqlite3_stmt *statement =
		store_prepare(store, "SELECT value FROM meta WHERE key = 'digest'");
	DEFER(statement_release, &statement);
	const char *text =
		next_row(store, statement) ? (const char *)sqlite3_column_text(statement, 0) : NULL;

	if (!text)
		store_damaged(store, "it has no digest");
	return arena_strdup(arena, text ? text : "");
}

void store_check(struct store *store)
{
	struct arena arena;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	check_schema(store);
	expect(store, "PRAGMA integrity_check(1)", "ok", "SQLite's integrity check fails");

	const char *digest = store->failed ? NULL : digest_of(store->db, &arena);

	if (digest)
		expect(store, "SELECT value FROM meta WHERE key = 'digest'", digest,
		       "its content does not match its digest");
	else
		store_damaged(store, NULL);
	check_records(store, &arena);
}
