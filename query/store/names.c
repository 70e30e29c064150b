/* The names: by number, by text, and in order. */
#include "query/store/internal.h"
#include "schema/base/text.h"

/* After this many, reading the whole table of names costs less than asking SQLite each time. */
enum { LOOKUPS_BY_SQL = 64 };

/* What has been asked of a page. */
struct known_names {
	const char *texts[NAMES_PER_PAGE];
	VEC(const struct name *) names;
};

static struct known_names *known_names(struct store *store, uint64_t page, struct found *found)
{
	if (!store_find(store, key_make(STREAM_NAMES, page), found))
		return NULL;
	if (!*found->decoded) {
		*found->decoded = arena_new(&store->arena, struct known_names);
		store->held += sizeof(struct known_names);
	}
	return (struct known_names *)*found->decoded;
}

static const char *read_text(struct store *store, const struct found *found, uint32_t index)
{
	struct name_reader reader;

	reader.record = found_record(found);
	reader.length = 0;
	for (uint32_t i = 0; i <= index; i++) {
		if (!name_next_text(&reader)) {
			store_damaged_record(store, found->key);
			return "";
		}
	}
	store->held += reader.length + 8;
	return arena_strndup(&store->arena, reader.text, reader.length);
}

const char *store_name_text(struct store *store, uint32_t number)
{
	struct found found;
	struct known_names *known =
		number-- ? known_names(store, number / NAMES_PER_PAGE, &found) : NULL;

	if (!known)
		return "";

	const char **text = &known->texts[number % NAMES_PER_PAGE];

	return *text ? *text : (*text = read_text(store, &found, number % NAMES_PER_PAGE));
}

/* Starts on a page, at its first name. False past the last page. */
static bool open_page(struct store *store, uint64_t page, struct name_reader *reader)
{
	struct found found;

	if (page >= store->build.name_pages ||
	    !store_find(store, key_make(STREAM_NAMES, page), &found))
		return false;
	reader->record = found_record(&found);
	reader->length = 0;
	memset(reader->firsts, 0, sizeof(reader->firsts));
	if (!name_next(reader))
		store_damaged_record(store, found.key);
	return !store->failed;
}

/* A table that is too long for the limit on steps is left to SQLite. */
static void read_page_keys(struct store *store)
{
	sqlite3_stmt *select = store_prepare(store, "SELECT first, page FROM names ORDER BY first");
	DEFER(sqlite3_finalize, select);
	int status = SQLITE_ERROR;

	while (select && (status = sqlite3_step(select)) == SQLITE_ROW) {
		const char *first = (const char *)sqlite3_column_text(select, 0);

		if (!first || strlen(first) > MAX_NAME)
			break;
		vec_push(&store->arena, &store->page_keys,
			 (struct page_key){ arena_strdup(&store->arena, first),
					    (uint64_t)sqlite3_column_int64(select, 1) });
	}
	if (status != SQLITE_DONE)
		store->page_keys.count = 0;
}

static uint64_t first_page_by_sql(struct store *store, const char *text)
{
	sqlite3_bind_text(store->find_page, 1, text, -1, SQLITE_STATIC);

	int status = sqlite3_step(store->find_page);
	uint64_t page =
		status == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(store->find_page, 0) : 0;

	if (status != SQLITE_ROW && status != SQLITE_DONE)
		store_damaged(store, NULL);
	sqlite3_reset(store->find_page);
	sqlite3_stmt_status(store->find_page, SQLITE_STMTSTATUS_VM_STEP, true);
	return page;
}

/* The first page of the block where a name would be. The table is only a hint, and is checked. */
static uint64_t first_page_of_block(struct store *store, const char *text)
{
	if (!store->find_page) {
		store_require_plain(store, "names");
		store->find_page = store_prepare(
			store,
			"SELECT page FROM names WHERE first <= ? ORDER BY first DESC LIMIT 1");
	}
	if (store->name_lookups <= LOOKUPS_BY_SQL && store->name_lookups++ == LOOKUPS_BY_SQL)
		read_page_keys(store);
	if (store->failed)
		return 0;
	if (!store->page_keys.count)
		return first_page_by_sql(store, text);

	const struct page_key *page_key = store->page_keys.at;

	for (uint32_t count = store->page_keys.count; count > 1; count -= count / 2)
		if (strcmp(page_key[count / 2].first, text) <= 0)
			page_key += count / 2;
	return page_key->page;
}

static bool step(struct name_walk *walk)
{
	if (name_next(&walk->at))
		return true;
	if (!record_ok(&walk->at.record))
		store_damaged_record(walk->store, walk->at.record.key);
	return open_page(walk->store, ++walk->page, &walk->at);
}

/* The page where a name would be, unless the table of names misleads. */
static uint64_t page_for(struct store *store, const char *text)
{
	uint64_t first = first_page_of_block(store, text);
	struct found found;

	if (first >= store->build.name_pages ||
	    !store_find(store, key_make(STREAM_NAMES, first), &found))
		return first;

	const struct block *block = found.block;
	uint32_t index = found.index;

	for (uint32_t count = block->records - index; count > 1; count -= count / 2)
		if (name_page_precedes(block_column(block, index + count / 2, COLUMN_TEXT), text))
			index += count / 2;
	return first + index - found.index;
}

/* Goes from its page to the first name that is not before the prefix. */
static bool seek(struct name_walk *walk)
{
	bool more = open_page(walk->store, walk->page, &walk->at);

	if (walk->page && (!more || strcmp(walk->at.text, walk->prefix) > 0))
		store_damaged(walk->store, "its table of names leads astray");
	while (more && strcmp(walk->at.text, walk->prefix) < 0)
		more = step(walk);
	return more;
}

bool store_walk_next(struct name_walk *walk)
{
	if (!walk->started)
		walk->page = page_for(walk->store, walk->prefix);

	bool more = walk->started ? step(walk) : seek(walk);

	walk->started = true;
	return more && starts_with(walk->at.text, walk->prefix);
}

struct name store_walk_name(const struct name_walk *walk, struct arena *arena)
{
	struct name name = name_decode(&walk->at, arena);

	store_drop_replaced(walk->store, &name);
	return name;
}

/* Decodes a name once. NULL if there is none. */
static const struct name *find_name(struct store *store, const char *text)
{
	struct name_walk walk;
	struct found found;

	walk.store = store;
	walk.prefix = text;
	walk.page = page_for(store, text);

	struct known_names *known =
		walk.page < store->build.name_pages ? known_names(store, walk.page, &found) : NULL;

	for (uint32_t i = 0; known && i < known->names.count; i++)
		if (text_is(known->names.at[i]->text, text))
			return known->names.at[i];
	if (!seek(&walk) || !known || !text_is(walk.at.text, text))
		return NULL;

	struct name *name = arena_alloc(&store->arena, sizeof(*name));

	*name = name_decode(&walk.at, &store->arena);
	store->held += 2 * sizeof(*name);
	for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
		store->held += name->refs[kind].count * sizeof(uint64_t);
	vec_push(&store->arena, &known->names, name);
	return name;
}

struct name store_name(struct store *store, const char *text, struct arena *arena)
{
	if (!store->last_name || !text_is(store->last_name->text, text))
		store->last_name = find_name(store, text);

	struct name name = store->last_name ? *store->last_name : (struct name){ .text = text };

	for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
		if (name.refs[kind].count)
			vec_detach(arena, &name.refs[kind]);
	store_drop_replaced(store, &name);
	return name;
}

uint32_t store_name_number(struct store *store, const char *text)
{
	struct name_walk walk = { .store = store, .prefix = text, .page = page_for(store, text) };
	struct name_reader reader;
	uint32_t position = 1;

	if (!seek(&walk) || !text_is(walk.at.text, text) || !open_page(store, walk.page, &reader))
		return 0;
	while (!text_is(reader.text, text) && name_next(&reader))
		position++;
	return (uint32_t)walk.page * NAMES_PER_PAGE + position;
}
