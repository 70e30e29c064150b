/* Macros by name. */
#include "query/store/internal.h"
#include "query/syntax/format.h"
#include "schema/base/text.h"

DECODER(macro_texts)

static void decode_page(struct codec *codec, void *value)
{
	macro_vec *page = value;

	code_macro_page(codec, page);
	vec_each (macro, page)
		if (macro->kind == MACRO_CONSTANT && !is_width(macro->size))
			cursor_spoil(&codec->in->column[COLUMN_NUMBERS]);
}

static const string_vec *texts_of(struct store *store, uint64_t record)
{
	static const string_vec none = { 0 };

	return store_get(store, key_make(STREAM_MACROS, record), decode_macro_texts, &none,
			 sizeof(none));
}

static const macro_vec *page_of(struct store *store, uint32_t page)
{
	static const macro_vec none = { 0 };

	return store_get(store, key_make(STREAM_MACROS, MACRO_FIRST_PAGE + (uint64_t)page),
			 decode_page, &none, sizeof(none));
}

bool store_has_macros(struct store *store)
{
	return store_find_floor(store, key_make(STREAM_MACROS, MACRO_DIRECTORY),
				&(struct found){ 0 });
}

/* The last page that starts at or before the name, or else the first. */
static uint32_t page_for(const string_vec *directory, const char *name)
{
	uint32_t low = 0;

	for (uint32_t count = directory->count; count > 1; count -= count / 2)
		if (strcmp(directory->at[low + count / 2], name) <= 0)
			low += count / 2;
	return low;
}

const struct macro *store_next_macro(struct macro_walk *walk)
{
	const string_vec *directory = texts_of(walk->store, MACRO_DIRECTORY);

	if (!walk->next)
		walk->page = page_for(directory, walk->prefix);
	for (; walk->page < directory->count; walk->page++, walk->next = 0) {
		const macro_vec *page = page_of(walk->store, walk->page);

		while (walk->next < page->count) {
			const struct macro *macro = &page->at[walk->next++];

			if (strcmp(macro->name, walk->prefix) >= 0)
				return starts_with(macro->name, walk->prefix) ? macro : NULL;
		}
	}
	return NULL;
}

const char *store_macro_header(struct store *store, const struct macro *constant)
{
	const string_vec *headers = texts_of(store, MACRO_HEADERS);

	if (constant->header < headers->count)
		return headers->at[constant->header];
	store_damaged_record(store, key_make(STREAM_MACROS, MACRO_HEADERS));
	return "";
}

void store_check_macros(struct store *store)
{
	const string_vec *directory = texts_of(store, MACRO_DIRECTORY);
	const char *previous = "";

	for (uint32_t number = 0; number < directory->count; number++) {
		const macro_vec *page = page_of(store, number);
		bool sound = page->count && text_is(page->at->name, directory->at[number]);

		vec_each (macro, page) {
			sound &= strcmp(previous, macro->name) < 0;
			previous = macro->name;
			if (macro->kind == MACRO_CONSTANT)
				store_macro_header(store, macro);
		}
		if (!sound)
			store_damaged_record(store,
					     key_make(STREAM_MACROS, MACRO_FIRST_PAGE + number));
	}
}
