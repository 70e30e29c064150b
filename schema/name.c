#include "schema/name.h"

static void put_refs(struct draft *page, u64_vec *refs, uint64_t *first)
{
	struct buffer *numbers = &page->column[COLUMN_NUMBERS];
	bool moved = ref_object(refs->at[0]) != ref_object(*first);

	put_uint(numbers, (uint64_t)(refs->count - 1) << 1 | moved);
	if (moved) {
		put_uint(numbers, ref_object(refs->at[0]));
		*first = ref_make(ref_object(refs->at[0]), 0);
	}
	put_int(numbers, (int64_t)(refs->at[0] - *first));
	*first = refs->at[0];
	for (uint64_t i = 1, previous = *first; i < refs->count; i++)
		code_ref(&(struct codec){ .out = page }, &refs->at[i], &previous);
}

void name_encode(struct name_writer *writer, struct name *name)
{
	struct buffer *text = &writer->draft->column[COLUMN_TEXT];
	const char *previous = writer->previous ? writer->previous : "";
	size_t shared = 0;
	uint32_t kinds = 0;

	while (previous[shared] && previous[shared] == name->text[shared])
		shared++;
	put_uint(text, shared);
	put_text(text, name->text + shared);
	writer->previous = name->text;

	for (unsigned kind = 0; kind < NAME_KINDS; kind++)
		kinds |= (uint32_t)(name->refs[kind].count > 0) << kind;
	put_uint(&writer->draft->column[COLUMN_NUMBERS], kinds);
	for (unsigned kind = 0; kind < NAME_KINDS; kind++)
		if (name->refs[kind].count)
			put_refs(writer->draft, &name->refs[kind], &writer->firsts[kind]);
}

/* Takes a list's first reference, and notes where the rest are. */
static void pass_refs(struct name_reader *reader, unsigned kind)
{
	struct cursor *numbers = &reader->record.column[COLUMN_NUMBERS];
	uint64_t head = get_below(numbers, UINT64_C(2) * MAX_ARRAY), *first = &reader->firsts[kind];

	if (head & 1)
		*first = ref_make((uint32_t)get_below(numbers, MAX_OBJECTS), 0);
	*first = ref_make(ref_object(*first), *first + (uint64_t)get_int(numbers));
	reader->counts[kind] = (uint32_t)(head >> 1) + 1;
	reader->rests[kind] = (struct bytes){ numbers->at, numbers->left };
	for (uint64_t rest = head >> 1; rest && !numbers->bad; rest--)
		if (get_uint(numbers) & 1)
			get_uint(numbers);
}

bool name_next_text(struct name_reader *reader)
{
	struct cursor *text = &reader->record.column[COLUMN_TEXT];

	if (!text->left)
		return false;

	size_t shared = get_below(text, reader->length + 1);
	const char *rest = get_text(text);
	size_t length = shared + strlen(rest);

	if (length > MAX_NAME)
		return cursor_spoil(text);
	memcpy(reader->text + shared, rest, length - shared + 1);
	reader->length = length;
	return !text->bad;
}

/* That name shares nothing, so it follows a 0 whole. */
bool name_page_precedes(struct bytes texts, const char *text)
{
	return texts.size > 1 && strncmp((const char *)texts.at + 1, text, texts.size - 1) <= 0;
}

bool name_next(struct name_reader *reader)
{
	struct cursor *numbers = &reader->record.column[COLUMN_NUMBERS];

	if (!name_next_text(reader))
		return false;
	reader->kinds = (uint32_t)get_below(numbers, 1 << NAME_KINDS);
	for (unsigned kind = 0; kind < NAME_KINDS; kind++)
		if (reader->kinds >> kind & 1)
			pass_refs(reader, kind);
	return !numbers->bad;
}

struct name name_decode(const struct name_reader *reader, struct arena *arena)
{
	struct name name = { .text = arena_strndup(arena, reader->text, reader->length) };

	for (unsigned kind = 0; kind < NAME_KINDS; kind++) {
		if (!(reader->kinds >> kind & 1))
			continue;

		struct record rest = { .column[COLUMN_NUMBERS] = cursor_over(reader->rests[kind]) };
		u64_vec *refs = &name.refs[kind];
		uint64_t previous = reader->firsts[kind];

		vec_make(arena, refs, reader->counts[kind]);
		refs->at[0] = previous;
		for (uint32_t i = 1; i < refs->count; i++)
			code_ref(&(struct codec){ .in = &rest }, &refs->at[i], &previous);
	}
	return name;
}
