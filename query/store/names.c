/* The names: by number, by text, and in order. */
#include "query/store/internal.h"
#include "schema/base/text.h"

const char *store_name_text(struct store *store, uint32_t number)
{
	struct name_reader reader;
	struct found found;

	if (!number-- ||
	    !store_find(store, key_make(STREAM_NAMES, number / NAMES_PER_PAGE), &found))
		return "";
	reader.record = found_record(&found);
	reader.length = 0;
	for (uint32_t i = 0; i <= number % NAMES_PER_PAGE; i++) {
		if (!name_next_text(&reader)) {
			store_damaged_record(store, found.key);
			return "";
		}
	}
	store->held += reader.length;
	return arena_strndup(&store->arena, reader.text, reader.length);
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

/* The first page of the block where a name would be. The table is only a hint, and is checked. */
static uint64_t signposted_page(struct store *store, const char *text)
{
	if (!store->find_page) {
		store_require_plain(store, "names");
		store->find_page = store_prepare(
			store,
			"SELECT page FROM names WHERE first <= ? ORDER BY first DESC LIMIT 1");
	}
	if (store->failed)
		return 0;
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

static bool step(struct name_walk *walk)
{
	if (name_next(&walk->at))
		return true;
	if (!record_ok(&walk->at.record))
		store_damaged_record(walk->store, walk->at.record.key);
	return open_page(walk->store, ++walk->page, &walk->at);
}

/* Whether there is such a page, and its first name is not after `text`. */
static bool page_precedes(struct store *store, uint64_t page, const char *text)
{
	struct name_reader reader;
	struct found found;

	if (page >= store->build.name_pages ||
	    !store_find(store, key_make(STREAM_NAMES, page), &found))
		return false;
	reader.record = found_record(&found);
	reader.length = 0;
	return name_next_text(&reader) && strcmp(reader.text, text) <= 0;
}

/* The last page from `first` on that does not start after `text`. */
static uint64_t page_for(struct store *store, uint64_t first, const char *text)
{
	struct found found;

	if (first >= store->build.name_pages ||
	    !store_find(store, key_make(STREAM_NAMES, first), &found))
		return first;
	for (uint32_t count = found.block->records - found.index; count > 1; count -= count / 2)
		if (page_precedes(store, first + count / 2, text))
			first += count / 2;
	return first;
}

/* Goes to the first name that is not before the prefix. */
static bool seek(struct name_walk *walk)
{
	struct store *store = walk->store;
	uint64_t first = signposted_page(store, walk->prefix);

	walk->page = page_for(store, first, walk->prefix);

	bool more = open_page(store, walk->page, &walk->at);

	if (first && (!more || strcmp(walk->at.text, walk->prefix) > 0))
		store_damaged(store, "its table of names leads astray");
	while (more && strcmp(walk->at.text, walk->prefix) < 0)
		more = step(walk);
	return more;
}

bool store_walk_next(struct name_walk *walk)
{
	bool more = walk->started ? step(walk) : seek(walk);

	walk->started = true;
	return more && starts_with(walk->at.text, walk->prefix);
}

struct name store_name(struct store *store, const char *text, struct arena *arena)
{
	struct name_walk *walk = &store->last_name;

	if (!walk->started || !text_is(walk->at.text, text)) {
		walk->store = store;
		walk->prefix = text;
		walk->started = seek(walk);
	}
	return walk->started && text_is(walk->at.text, text) ? name_decode(&walk->at, arena)
							     : (struct name){ .text = text };
}

uint32_t store_name_number(struct store *store, const char *text)
{
	struct name_walk walk = { .store = store, .prefix = text };
	struct name_reader reader;
	uint32_t position = 1;

	if (!seek(&walk) || !text_is(walk.at.text, text) || !open_page(store, walk.page, &reader))
		return 0;
	while (!text_is(reader.text, text) && name_next(&reader))
		position++;
	return (uint32_t)walk.page * NAMES_PER_PAGE + position;
}
