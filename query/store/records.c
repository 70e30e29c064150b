/* Records by number and by address. */
#include "query/store/internal.h"

/* Keeps what it decodes with the record's block. NULL on damage. */
static const void *decode_into(struct store *store, struct found *found, decoder *code, void *value)
{
	struct record record = found_record(found);

	/* An element of an array takes at least one byte, and at most 48 when decoded. */
	store->held += 16 * record.column[COLUMN_NUMBERS].left;
	code(&(struct codec){ .in = &record, .arena = &store->arena }, value);
	if (record_ok(&record))
		return *found->decoded = value;
	store_damaged_record(store, found->key);
	return NULL;
}

/* Decodes a record once. */
static const void *decode(struct store *store, struct found *found, decoder *code, size_t size)
{
	return *found->decoded ? *found->decoded
			       : decode_into(store, found, code, arena_zalloc(&store->arena, size));
}

const void *store_get(struct store *store, uint64_t key, decoder *code, const void *empty,
		      size_t size)
{
	struct found found;
	const void *value =
		store_find(store, key, &found) ? decode(store, &found, code, size) : NULL;

	return value ? value : empty;
}

const void *store_get_optional(struct store *store, uint64_t key, decoder *code, size_t size)
{
	struct found found;

	if (!store_find_floor(store, key, &found) || found.key != key)
		return NULL;
	return decode(store, &found, code, size);
}

DECODER(declarations)
DECODER(type)
DECODER(enum_bucket)
DECODER(local_enums)
DECODER(enum_units)
DECODER(file)
DECODER(unit)
DECODER(nokprobe_ranges)
DECODER(doubts)
DECODER(hazards)
DECODER(labels)
DECODER(tracepoints)

static void decode_module(struct codec *codec, void *module)
{
	code_object(codec, &((struct module *)module)->object);
}

struct function_page {
	uint32_t count;
	struct function at[LOCALS_PER_PAGE];
};

static void decode_locals(struct codec *codec, void *page)
{
	struct function_page *functions = page;

	for (uint32_t i = 0; i < functions->count; i++)
		code_locals(codec, &functions->at[i]);
}

/* Callers walk from address to address, and take the first symbol of each. */
static void decode_alias_groups(struct codec *codec, void *value)
{
	aliases_vec *page = value;

	code_alias_groups(codec, page);
	vec_each (aliases, page)
		if (!aliases->symbols.count ||
		    (aliases == page->at ? aliases->address != ref_number(codec->in->key)
					 : aliases->address <= aliases[-1].address))
			cursor_spoil(&codec->in->column[COLUMN_NUMBERS]);
}

const struct module *store_module(struct store *store, uint32_t number)
{
	struct module *module =
		(struct module *)store_get(store, key_make(STREAM_OBJECTS, ref_make(number, 0)),
					   decode_module, NULL, sizeof(*module));

	if (!module) {
		module = arena_new(&store->arena, struct module);
		module->object.name = "";
	}
	module->store = store;
	module->number = number;
	return module;
}

struct declaration store_declaration(struct store *store, uint64_t number)
{
	uint64_t key = key_make(STREAM_FUNCTIONS, number);
	struct found found;

	if (!number)
		return (struct declaration){ 0 };

	const declaration_vec *page =
		store_find_floor(store, key, &found)
			? decode(store, &found, decode_declarations, sizeof(*page))
			: NULL;

	if (page && key - found.key < page->count)
		return page->at[key - found.key];
	store_damaged_record(store, key);
	return (struct declaration){ 0 };
}

static struct function_page *function_page(struct store *store, uint64_t first)
{
	struct found found;

	if (!store_find(store, key_make(STREAM_LOCALS, first), &found))
		return NULL;
	if (*found.decoded)
		return (struct function_page *)*found.decoded;

	struct function_page *page = arena_new(&store->arena, struct function_page);

	for (; page->count < LOCALS_PER_PAGE && first + page->count <= store->build.functions;
	     page->count++) {
		struct declaration declaration = store_declaration(store, first + page->count);

		page->at[page->count] =
			(struct function){ .file = declaration.file, .line = declaration.line };
	}
	return decode_into(store, &found, decode_locals, page) ? page : NULL;
}

const struct function *store_function(struct store *store, uint64_t number)
{
	static const struct function none = { .name = "" };
	uint64_t index = (number - 1) % LOCALS_PER_PAGE;
	struct function_page *page = number ? function_page(store, number - index) : NULL;

	if (!page || index >= page->count) {
		if (number)
			store_damaged_record(store, key_make(STREAM_LOCALS, number));
		return &none;
	}
	if (!page->at[index].name)
		page->at[index].name =
			store_name_text(store, store_declaration(store, number).name);
	return &page->at[index];
}

const struct type *store_type(struct store *store, uint64_t number)
{
	static const struct type none = { .kind = TYPE_VOID, .name = "" };

	return number ? store_get(store, key_make(STREAM_TYPES, number), decode_type, &none,
				  sizeof(none))
		      : &none;
}

const struct enum_bucket *store_enum_bucket(struct store *store, uint32_t hash)
{
	uint64_t key = key_make(STREAM_ENUMERATORS, hash);
	struct found found;

	if (!store_find_floor(store, key, &found))
		return NULL;

	const struct enum_bucket *bucket =
		decode(store, &found, decode_enum_bucket, sizeof(*bucket));

	if (bucket && key - found.key < bucket->hashes)
		return bucket;
	store_damaged_record(store, key);
	return NULL;
}

const u64_vec *store_enum_units(struct store *store, uint64_t type)
{
	static const u64_vec none = { 0 };

	return store_get(store, key_make(STREAM_ENUM_UNITS, type), decode_enum_units, &none,
			 sizeof(none));
}

const u64_vec *store_any_enum_units(struct store *store, uint64_t type)
{
	return store_get_optional(store, key_make(STREAM_ENUM_UNITS, type), decode_enum_units,
				  sizeof(u64_vec));
}

const u64_vec *store_local_enums(struct store *store)
{
	return store_get_optional(store, key_make(STREAM_LOCAL_ENUMS, 0), decode_local_enums,
				  sizeof(u64_vec));
}

const struct file *store_file(struct store *store, uint64_t number)
{
	static const struct file none = { .path = "" };

	return number ? store_get(store, key_make(STREAM_FILES, number), decode_file, &none,
				  sizeof(none))
		      : &none;
}

const char *store_path_of(struct store *store, uint64_t number)
{
	struct file file = { .path = "" };
	struct found found;

	if (number && store_find(store, key_make(STREAM_FILES, number), &found)) {
		struct record record = found_record(&found);

		code_file_path(&(struct codec){ .in = &record }, &file);
	}
	return file.path;
}

bool store_source(struct store *store, uint64_t file, struct bytes *text)
{
	uint64_t key = key_make(STREAM_TEXTS, file);
	struct found found;

	if (!store_find_floor(store, key, &found) || found.key != key)
		return false;

	struct record record = found_record(&found);

	code_source(&(struct codec){ .in = &record }, text);
	if (!record_ok(&record))
		store_damaged_record(store, key);
	return !store->failed;
}

static void decode_excerpts(struct codec *codec, void *excerpts)
{
	code_excerpts(codec, excerpts);
	if (!excerpts_fit(excerpts))
		cursor_spoil(&codec->in->column[COLUMN_NUMBERS]);
}

const struct excerpts *store_statements(struct store *store, uint64_t file)
{
	return store_get_optional(store, key_make(STREAM_STATEMENTS, file), decode_excerpts,
				  sizeof(struct excerpts));
}

const struct unit *store_unit(const struct module *module, uint64_t number)
{
	static const struct unit none = { 0 };

	return store_get(module->store, key_make(STREAM_UNITS, ref_make(module->number, number)),
			 decode_unit, &none, sizeof(none));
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

const struct aliases *store_aliases(const struct module *module, uint64_t address)
{
	struct store *store = module->store;
	const aliases_vec *page =
		get_floor(module, STREAM_SYMBOLS, address, decode_alias_groups, sizeof(*page));
	uint32_t rank = page ? vec_rank(page, address, address + 1) : 0;
	struct aliases *aliases = rank ? &page->at[rank - 1] : NULL;

	/* Each name is in a block of its own, so only those that are asked for are fetched. */
	if (aliases && !aliases->symbols.at->name) {
		vec_each (symbol, &aliases->symbols) {
			const char *prefix = symbol_prefix(symbol->flags),
				   *name = store_name_text(store, symbol->name_number);

			symbol->name = *prefix ? arena_join(&store->arena, prefix, name) : name;
		}
	}
	return aliases;
}

const struct aliases **store_all_aliases(const struct module *module, struct arena *arena)
{
	VEC(const struct aliases *) falling = { 0 };

	for (const struct aliases *aliases = store_aliases(module, MAX_ADDRESS); aliases;
	     aliases = store_aliases(module, aliases->address - 1))
		vec_push(arena, &falling, aliases);

	const struct aliases **rising =
		arena_array(arena, const struct aliases *, falling.count + 1);

	for (uint32_t i = 0; i < falling.count; i++)
		rising[i] = falling.at[falling.count - 1 - i];
	return rising;
}

bool store_has_doubts(const struct module *module, uint64_t address)
{
	return get_floor(module, STREAM_DOUBTS, address, decode_doubts, sizeof(doubt_vec));
}

const struct doubt *store_doubt(const struct module *module, struct view_address at)
{
	const doubt_vec *page =
		get_floor(module, STREAM_DOUBTS, at.address, decode_doubts, sizeof(*page));

	if (!page)
		return NULL;
	for (uint32_t i = vec_rank(page, address, at.address);
	     i < page->count && page->at[i].address == at.address; i++)
		if (page->at[i].view == at.view)
			return &page->at[i];
	return NULL;
}

enum nokprobe_reason store_nokprobe(const struct module *module, uint64_t address)
{
	const nokprobe_vec *page =
		get_floor(module, STREAM_NOKPROBE, address, decode_nokprobe_ranges, sizeof(*page));
	uint32_t rank = page ? vec_rank(page, start, address + 1) : 0;

	if (!rank || address >= page->at[rank - 1].end)
		return NOKPROBE_NONE;
	return page->at[rank - 1].reason < NOKPROBE_END ? page->at[rank - 1].reason
							: NOKPROBE_INSTRUCTION;
}

const u64_vec *store_hazards(const struct module *module, uint64_t address)
{
	return get_floor(module, STREAM_HAZARDS, address, decode_hazards, sizeof(u64_vec));
}

bool store_labels(struct store *store, uint64_t function, label_vec *labels)
{
	uint64_t first = function - (function - 1) % LABELLED_PER_PAGE;
	const label_vec *page = store_get_optional(
		store, key_make(STREAM_LABELS, function ? first : 1), decode_labels, sizeof(*page));

	*labels = (label_vec){ 0 };
	if (!page)
		return false;

	uint32_t start = vec_rank(page, function, function), end = start;

	while (end < page->count && page->at[end].function == function)
		end++;
	if (start < end)
		*labels = (label_vec){ &page->at[start], end - start, 0 };
	return true;
}

const struct tracepoints *store_tracepoints(const struct module *module)
{
	return store_get_optional(module->store,
				  key_make(STREAM_TRACEPOINTS, ref_make(module->number, 0)),
				  decode_tracepoints, sizeof(struct tracepoints));
}
