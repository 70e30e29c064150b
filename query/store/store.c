/* Opening an index, and the cache of its blocks. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "query/store/internal.h"
#include "schema/system.h"

/* Between questions the cache is emptied at the first size. No one question needs the second. */
enum { CACHE_KEPT = 256 << 20, CACHE_MOST = 1 << 30 };

/* The file's schema decides what our statements do, so they get little room to do it in. */
enum { MAX_SQL_LENGTH = 16384, MAX_SQL_STEPS = 100000 };

void store_damaged(struct store *store, const char *what)
{
	/* SQLite gives that code for a connection that it could not make, too. */
	if ((sqlite3_errcode(store->db) & 0xff) == SQLITE_NOMEM)
		out_of_memory();
	if (!store->failed)
		error_set(&store->failure, ERROR_BAD_INDEX,
			  "%s is damaged (%s); install or build it again", store->path,
			  what ? what : sqlite3_errmsg(store->db));
	store->failed = true;
}

void store_damaged_record(struct store *store, uint64_t key)
{
	char what[64];

	snprintf(what, sizeof(what), "record %#" PRIx64 " cannot be read", key);
	store_damaged(store, what);
}

bool store_ok(const struct store *store, struct error *error)
{
	if (store->failed)
		*error = store->failure;
	return !store->failed;
}

sqlite3_stmt *store_prepare(struct store *store, const char *sql)
{
	sqlite3_stmt *statement = NULL;

	/* Even compiling a statement against a hostile schema can take gigabytes. */
	if (!store->failed && sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_NO_VTAB,
						 &statement, NULL) != SQLITE_OK)
		store_damaged(store, NULL);
	return statement;
}

void store_require_plain(struct store *store, const char *table)
{
	enum { HIDDEN = 6 }; /* the pragma's column that is not 0 for a generated one */
	char sql[256];
	int status = SQLITE_DONE;
	bool computed = false;

	sqlite3_stmt *columns = store_prepare(
		store, sqlite3_snprintf(sizeof(sql), sql, "PRAGMA table_xinfo(%Q)", table));

	while (columns && (status = sqlite3_step(columns)) == SQLITE_ROW)
		computed |= sqlite3_column_int(columns, HIDDEN);
	sqlite3_finalize(columns);
	if (status == SQLITE_NOMEM)
		out_of_memory();
	if (computed)
		store_damaged(store, "a table computes its content");
}

/* SQLite's header tells a foreign, newer or cut file before SQLite parses any of it. */
static bool check_header(const char *path, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint8_t header[100] = { 0 };
	struct stat status;

	if (fd < 0) {
		check_errno_for_shortage();
		return fail(error, ERROR_NO_INDEX, "cannot open the index %s: %m%s", path,
			    errno == ENOENT ? "; probedex-index makes one" : "");
	}

	bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
		       read(fd, header, sizeof(header)) > 0;
	struct cursor in = cursor_over((struct bytes){ header + 16, sizeof(header) - 16 });

	close(fd);

	uint64_t page_size = get_fixed(&in, 2, true);
	bool journalled = get_fixed(&in, 2, true) != 0x0101;

	get_raw(&in, 8);

	uint64_t pages = get_fixed(&in, 4, true);

	get_raw(&in, 28);

	uint64_t version = get_fixed(&in, 4, true);

	get_raw(&in, 4);
	if (is_memory_dump((struct bytes){ header, sizeof(header) }))
		return fail(error, ERROR_BAD_INDEX,
			    "%s is a memory dump, not an index. " DUMP_ADVICE, path);
	if (!memcmp(header, "\177ELF", 4))
		return fail(
			error, ERROR_BAD_INDEX,
			"%s is an ELF file, not an index; make one with: probedex-index -o INDEX %s",
			path, path);
	if (!regular || memcmp(header, "SQLite format 3", 16) != 0 ||
	    get_fixed(&in, 4, true) != FORMAT_APPLICATION_ID)
		return fail(error, ERROR_BAD_INDEX,
			    "%s is not a probedex index; probedex-index makes one", path);
	if (version != FORMAT_VERSION)
		return fail(error, ERROR_BAD_INDEX,
			    "%s has format %" PRIu64
			    " and this probedex reads format %d; upgrade probedex",
			    path, version, FORMAT_VERSION);
	if (journalled || (uint64_t)status.st_size < pages * (page_size == 1 ? 65536 : page_size))
		return fail(
			error, ERROR_BAD_INDEX,
			"%s is damaged (it is cut short or was altered); install or build it again",
			path);
	return true;
}

static int give_up(void *unused)
{
	(void)unused;
	return 1;
}

/* Our statements call no function, so any call comes from the file's own schema. */
static int forbid_functions(void *unused, int action, const char *a, const char *b, const char *c,
			    const char *d)
{
	(void)unused, (void)a, (void)b, (void)c, (void)d;
	return action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE ? SQLITE_DENY : SQLITE_OK;
}

/* An immutable file is not locked, and no journal is looked for beside it. */
static bool connect(struct store *store)
{
	struct buffer uri = { .arena = &store->arena };

	put_raw(&uri, "file:", 5);
	for (const char *c = store->path; *c; c++) {
		/* Two slashes at the start would name a host. */
		if (strchr("%?#", *c) || c == store->path)
			put_raw(&uri, arena_printf(&store->arena, "%%%02x", (unsigned char)*c), 3);
		else
			put_raw(&uri, c, 1);
	}
	put_text(&uri, "?immutable=1");
	if (sqlite3_open_v2((const char *)uri.at, &store->db,
			    SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
			    NULL) != SQLITE_OK) {
		errno = sqlite3_system_errno(store->db);
		check_errno_for_shortage();
		return false;
	}
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_limit(store->db, SQLITE_LIMIT_LENGTH, 2 * MAX_BLOCK_SIZE);
	sqlite3_limit(store->db, SQLITE_LIMIT_SQL_LENGTH, MAX_SQL_LENGTH);
	sqlite3_set_authorizer(store->db, forbid_functions, NULL);
	sqlite3_progress_handler(store->db, MAX_SQL_STEPS, give_up, NULL);
	return true;
}

static void read_build(struct store *store)
{
	struct found found;

	/* We keep the blocks ourselves, so SQLite need only keep the way to them. */
	sqlite3_exec(store->db, "PRAGMA cache_size = 40", NULL, NULL, NULL);
	store_require_plain(store, "blocks");
	store->find_block = store_prepare(
		store, "SELECT id, data FROM blocks WHERE id <= ? ORDER BY id DESC LIMIT 1");
	if (!store_find(store, key_make(STREAM_BUILD, 0), &found))
		return;

	struct record record = found_record(&found);

	code_build(&(struct codec){ .in = &record }, &store->build);
	store->arch = arch_named(store->build.arch);
	if (!record_ok(&record) || !store->arch || !store->build.objects ||
	    store->build.objects > MAX_OBJECTS) {
		store_damaged_record(store, found.key);
		return;
	}
	/* These outlive the cache. */
	snprintf(store->release, sizeof(store->release), "%s", store->build.release);
	store->build.release = store->release;
	store->build.arch = store->arch->name;
}

/* These cost more to set up than a few statements can gain from them. */
void store_configure(void)
{
	sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
	sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
}

struct store *store_open(const char *path, struct error *error)
{
	if (!check_header(path, error))
		return NULL;

	struct store *store = allocated(calloc(1, sizeof(*store)));
	struct store *unfinished = store;
	DEFER(store_release, &unfinished);

	store->zstd = allocated(ZSTD_createDCtx());
	store->path = path;
	store->limit = CACHE_KEPT;
	store->question = 1;
	arena_init_large(&store->arena);
	store->start = arena_mark(&store->arena);
	if (connect(store))
		read_build(store);
	else
		store_damaged(store, NULL);
	if (!store_ok(store, error))
		return NULL;
	unfinished = NULL;
	return store;
}

void store_close(struct store *store)
{
	sqlite3_finalize(store->find_block);
	sqlite3_finalize(store->find_page);
	sqlite3_close(store->db);
	ZSTD_freeDCtx(store->zstd);
	arena_free(&store->arena);
	free(store);
}

void store_release(struct store **store)
{
	if (*store)
		store_close(*store);
}

void store_limit(struct store *store, size_t bytes)
{
	store->limit = bytes < CACHE_MOST / 2 ? bytes : CACHE_MOST / 2;
}

void store_forget(struct store *store)
{
	sqlite3_reset(store->find_block);
	sqlite3_reset(store->find_page);
	arena_rewind(&store->arena, store->start);
	store->start = arena_mark(&store->arena);
	store->cache = (__typeof__(store->cache)){ 0 };
	memset(store->recent, 0, sizeof(store->recent));
	store->last_name = NULL;
	store->page_keys = (__typeof__(store->page_keys)){ 0 };
	store->name_lookups = 0;
	store->held = 0;
}

void store_trim(struct store *store)
{
	store->question = store->question % UINT32_MAX + 1;
	if (store->held > store->limit)
		store_forget(store);
}

const char *store_path(const struct store *store)
{
	return store->path;
}

const struct build *store_build(const struct store *store)
{
	return &store->build;
}

const struct arch *store_arch(const struct store *store)
{
	return store->arch;
}

/* Unpacks the row that `find_block` is at, into the cache at `rank`. */
static struct cached_block *unpack(struct store *store, uint64_t key, uint32_t rank)
{
	struct cached_block *cached = arena_new(&store->arena, struct cached_block);
	struct bytes stored = { .at = sqlite3_column_blob(store->find_block, 1) };

	stored.size = (size_t)sqlite3_column_bytes(store->find_block, 1);
	cached->key = key;
	if (store->held > CACHE_MOST ||
	    !block_unpack(key, stored, store->zstd, &store->arena, &cached->block)) {
		store_damaged_record(store, key);
		return NULL;
	}
	cached->last_key = cached->block.keys[cached->block.records - 1];
	store->held += cached->block.plain.size + (size_t)cached->block.records * 96;
	vec_push(&store->arena, &store->cache, (struct cache_slot){ 0 });
	memmove(&store->cache.at[rank + 1], &store->cache.at[rank],
		(store->cache.count - 1 - rank) * sizeof(struct cache_slot));
	store->cache.at[rank] = (struct cache_slot){ key, cached };
	return cached;
}

/* The last block that starts at or before `key` in its stream, or NULL. */
static struct cached_block *find_block(struct store *store, uint64_t key)
{
	uint32_t rank = vec_rank(&store->cache, key, key + 1);
	struct cached_block *before = rank ? store->cache.at[rank - 1].cached : NULL,
			    *cached = NULL;
	sqlite3_stmt *select = store->find_block;

	if (before && key <= before->last_key)
		return before;
	sqlite3_bind_int64(select, 1, (sqlite3_int64)key);

	int status = sqlite3_step(select);
	uint64_t first = status == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(select, 0) : 0;

	if (status != SQLITE_ROW && status != SQLITE_DONE)
		store_damaged(store, NULL);
	else if (first > key || (before && first < before->key))
		store_damaged(store, "its blocks are out of order");
	else if (key_stream(first) == key_stream(key))
		cached = before && first == before->key ? before : unpack(store, first, rank);
	sqlite3_reset(select);
	if (cached && key > cached->last_key)
		cached->last_key = key;

	/* SQLite counts a statement's steps over all its runs. */
	sqlite3_stmt_status(select, SQLITE_STMTSTATUS_VM_STEP, true);
	return cached;
}

bool store_find_floor(struct store *store, uint64_t key, struct found *found)
{
	struct cached_block **recent = &store->recent[key_stream(key)], *cached = *recent;

	if (store->failed)
		return false;
	if (!cached || key < cached->key || key > cached->last_key)
		cached = *recent = find_block(store, key);
	if (!cached)
		return false;

	const struct block *block = &cached->block;
	uint64_t index = key - cached->key;

	/* Most streams number their records one by one. */
	if (index >= block->records || block->keys[index] != key)
		index = rank_of(block->keys, block->records, sizeof(uint64_t), 0, key + 1) - 1;
	if (!cached->decoded)
		cached->decoded = arena_array(&store->arena, const void *, block->records);
	*found = (struct found){ block->keys[index], block, (uint32_t)index,
				 &cached->decoded[index] };
	return ref_object(found->key) == ref_object(key);
}

bool store_find(struct store *store, uint64_t key, struct found *found)
{
	if (store_find_floor(store, key, found) && found->key == key)
		return true;
	store_damaged_record(store, key);
	return false;
}
