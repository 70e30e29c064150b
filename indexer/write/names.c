#include "indexer/write/names.h"

struct posting {
	uint64_t ref;
	uint32_t name, kind;
};

void names_init(struct names *names, struct arena *arena)
{
	*names = (struct names){ .arena = arena,
				 .by_text = g_hash_table_new(g_str_hash, g_str_equal),
				 .entries = g_ptr_array_new(),
				 .postings = g_array_new(FALSE, FALSE, sizeof(struct posting)) };
}

void names_free(struct names *names)
{
	g_hash_table_destroy(names->by_text);
	g_ptr_array_unref(names->entries);
	g_array_unref(names->postings);
}

struct name_entry *names_intern(struct names *names, const char *text)
{
	char *known = g_hash_table_lookup(names->by_text, text);

	if (known)
		return name_entry_of(known);

	size_t length = strlen(text);

	if (length > MAX_NAME)
		return names_intern(names, arena_strndup(names->arena, text, MAX_NAME));
	if (!length)
		return NULL;

	struct name_entry *entry = arena_zalloc(names->arena, sizeof(*entry) + length + 1);

	entry->number = names->entries->len;
	memcpy(entry->text, text, length + 1);
	g_ptr_array_add(names->entries, entry);
	g_hash_table_add(names->by_text, entry->text);
	return entry;
}

void names_post(struct names *names, struct name_entry *entry, enum name_kind kind, uint64_t ref)
{
	if (!entry)
		return;

	struct posting posting = { ref, entry->number, kind };

	entry->kinds |= (uint8_t)(1U << kind);
	g_array_append_val(names->postings, posting);
}

/* The first bytes decide most comparisons, without a visit to the text. */
struct sort_key {
	uint64_t start;
	struct name_entry *entry;
};

static int compare_keys(const void *a, const void *b)
{
	const struct sort_key *x = a, *y = b;

	return x->start != y->start ? ORDER(x->start, y->start)
				    : strcmp(x->entry->text, y->entry->text);
}

void names_sort(struct names *names)
{
	uint32_t count = names->entries->len;
	g_autofree struct sort_key *keys = g_new(struct sort_key, count + 1);

	for (uint32_t i = 0; i < count; i++) {
		keys[i] = (struct sort_key){ .entry = names->entries->pdata[i] };
		memcpy(&keys[i].start, keys[i].entry->text,
		       strnlen(keys[i].entry->text, sizeof(uint64_t)));
		keys[i].start = GUINT64_FROM_BE(keys[i].start);
	}
	qsort(keys, count, sizeof(*keys), compare_keys);
	for (uint32_t i = 0; i < count; i++) {
		keys[i].entry->position = i + 1;
		names->entries->pdata[i] = keys[i].entry;
	}
}

void names_write(struct names *names, struct stream_writer *writer)
{
	const struct posting *postings = (const struct posting *)(void *)names->postings->data;
	/* Each name's postings as a list in their order: 1 + an index, or 0 at the end. */
	g_autofree uint32_t *first = g_new0(uint32_t, names->entries->len + 1);
	g_autofree uint32_t *next = g_new(uint32_t, names->postings->len + 1);
	struct name name = { .text = "" };
	struct name_writer page = { .draft = &writer->draft };
	uint32_t on_page = 0;

	for (uint32_t i = names->postings->len; i--;) {
		next[i] = first[postings[i].name];
		first[postings[i].name] = i + 1;
	}

	for (uint32_t i = 0; i < names->entries->len; i++) {
		const struct name_entry *entry = names->entries->pdata[i];

		if (!on_page && !writer->draft.records)
			vec_push(writer->arena, &names->page_keys,
				 (struct page_key){ entry->text, names->pages });
		name.text = entry->text;
		for (unsigned kind = 0; kind < NAME_KINDS; kind++)
			name.refs[kind].count = 0;
		for (uint32_t link = first[entry->number]; link; link = next[link - 1])
			vec_push(writer->arena, &name.refs[postings[link - 1].kind],
				 postings[link - 1].ref);
		name_encode(&page, &name);
		if (++on_page == NAMES_PER_PAGE || i + 1 == names->entries->len) {
			stream_end_record(writer, names->pages++);
			page = (struct name_writer){ .draft = &writer->draft };
			on_page = 0;
		}
	}
}
