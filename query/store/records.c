/* Records by number, by address and by name. */
#include "query/store/internal.h"
#include "schema/base/text.h"

typedef void decoder(struct codec *codec, void *value);

/* Decodes a record once, and keeps the result with its block. NULL on damage. */
static const void *decode(struct store *store, struct found *found, decoder *code, size_t size)
{
	if (*found->decoded)
		return *found->decoded;

	void *value = arena_zalloc(&store->arena, size);

	/* An element of an array takes at least one byte, and at most 48 when decoded. */
	store->held += 16 * found->record.column[COLUMN_NUMBERS].left;
	code(&(struct codec){ .in = &found->record, .arena = &store->arena }, value);
	if (record_ok(&found->record))
		return *found->decoded = value;
	store_damaged_record(store, found->record.key);
	return NULL;
}

/* The record with this key, or else `empty`. */
static const void *get(struct store *store, uint64_t key, decoder *code, const void *empty,
		       size_t size)
{
	struct found found;
	const void *value =
		store_find(store, key, &found) ? decode(store, &found, code, size) : NULL;

	return value ? value : empty;
}

static void decode_module(struct codec *codec, void *module)
{
	code_object(codec, &((struct module *)module)->object);
}

static void decode_function(struct codec *codec, void *function)
{
	code_function(codec, function);
}

static void decode_type(struct codec *codec, void *type)
{
	code_type(codec, type);
}

static void decode_file(struct codec *codec, void *file)
{
	code_file(codec, file);
}

static void decode_unit(struct codec *codec, void *unit)
{
	code_unit(codec, unit);
}

static void decode_label(struct codec *codec, void *label)
{
	code_label(codec, label);
	if (!((struct label *)label)->symbols.count)
		cursor_spoil(&codec->in->column[COLUMN_NUMBERS]);
}

static void decode_barriers(struct codec *codec, void *barriers)
{
	code_barriers(codec, barriers);
}

const struct module *store_module(struct store *store, uint32_t number)
{
	struct module *module =
		(struct module *)get(store, key_make(STREAM_OBJECTS, ref_make(number, 0)),
				     decode_module, NULL, sizeof(*module));

	if (!module) {
		module = arena_new(&store->arena, struct module);
		module->object.name = "";
	}
	module->store = store;
	module->number = number;
	return module;
}

const struct function *store_function(struct store *store, uint64_t number)
{
	static const struct function none = { .name = "" };

	return number ? get(store, key_make(STREAM_FUNCTIONS, number), decode_function, &none,
			    sizeof(none))
		      : &none;
}

const struct type *store_type(struct store *store, uint64_t number)
{
	static const struct type none = { .kind = TYPE_VOID, .name = "" };

	return number ? get(store, key_make(STREAM_TYPES, number), decode_type, &none, sizeof(none))
		      : &none;
}

const struct file *store_file(struct store *store, uint64_t number)
{
	static const struct file none = { .path = "" };

	return number ? get(store, key_make(STREAM_FILES, number), decode_file, &none, sizeof(none))
		      : &none;
}

const char *store_path_of(struct store *store, uint64_t number)
{
	struct file file = { .path = "" };
	struct found found;

	if (number && store_find(store, key_make(STREAM_FILES, number), &found))
		code_file_path(&(struct codec){ .in = &found.record }, &file);
	return file.path;
}

const struct unit *store_unit(const struct module *module, uint64_t number)
{
	static const struct unit none = { 0 };

	return get(module->store, key_make(STREAM_UNITS, ref_make(module->number, number)),
		   decode_unit, &none, sizeof(none));
}

const struct body *store_body(const struct module *module, uint64_t number, struct arena *arena)
{
	uint64_t key = key_make(STREAM_BODIES, ref_make(module->number, number));
	struct body *body = arena_new(arena, struct body);
	struct found found;

	if (store_find(module->store, key, &found) && body_decode(&found.record, arena, body))
		return body;
	store_damaged_record(module->store, key);
	*body = (struct body){ 0 };
	vec_make(arena, &body->scopes, 1);
	body->scopes.at->kind = SCOPE_FUNCTION;
	vec_make(arena, &body->scopes.at->entries, 1);
	return body;
}

static const void *get_floor(const struct module *module, enum stream stream, uint64_t address,
			     decoder *code, size_t size)
{
	struct found found;

	if (address > MAX_ADDRESS ||
	    !store_find_floor(module->store, key_make(stream, ref_make(module->number, address)),
			      &found))
		return NULL;
	return decode(module->store, &found, code, size);
}

const struct label *store_label(const struct module *module, uint64_t address)
{
	return get_floor(module, STREAM_SYMBOLS, address, decode_label, sizeof(struct label));
}

enum barrier_reason store_barrier(const struct module *module, uint64_t address)
{
	const barrier_vec *page =
		get_floor(module, STREAM_BARRIERS, address, decode_barriers, sizeof(*page));
	uint32_t rank = page ? vec_rank(page, start, address + 1) : 0;

	if (!rank || address >= page->at[rank - 1].end)
		return BARRIER_NONE;
	return page->at[rank - 1].reason < BARRIER_END ? page->at[rank - 1].reason
						       : BARRIER_INSTRUCTION;
}

/* Starts on a page, at its first name. False past the last page. */
static bool open_page(struct store *store, uint64_t page, struct name_reader *reader)
{
	struct found found;

	if (page >= store->build.name_pages ||
	    !store_find(store, key_make(STREAM_NAMES, page), &found))
		return false;
	reader->record = found.record;
	reader->length = 0;
	memset(reader->firsts, 0, sizeof(reader->firsts));
	if (!name_next(reader))
		store_damaged_record(store, found.record.key);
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

/* Goes to the first name that is not before the prefix. */
static bool seek(struct name_walk *walk)
{
	struct store *store = walk->store;
	uint64_t first = signposted_page(store, walk->prefix);

	for (walk->page = first; open_page(store, walk->page + 1, &walk->at) &&
				 strcmp(walk->at.text, walk->prefix) <= 0;)
		walk->page++;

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
	struct name_walk walk;

	walk.store = store;
	walk.prefix = text;
	if (seek(&walk) && text_is(walk.at.text, text))
		return name_decode(&walk.at, arena);
	return (struct name){ .text = text };
}
