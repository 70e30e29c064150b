#include "schema/name.h"

void name_encode(struct draft *page, const char *previous, struct name *name)
{
	struct buffer *numbers = &page->column[COLUMN_NUMBERS];
	struct buffer *text = &page->column[COLUMN_TEXT];
	struct codec codec = { .out = page };
	size_t shared = 0;
	uint32_t kinds = 0;

	while (previous[shared] && previous[shared] == name->text[shared])
		shared++;
	put_uint(text, shared);
	put_text(text, name->text + shared);

	for (unsigned kind = 0; kind < NAME_KINDS; kind++)
		kinds |= (uint32_t)(name->refs[kind].count > 0) << kind;
	put_uint(numbers, kinds);
	for (unsigned kind = 0; kind < NAME_KINDS; kind++)
		if (name->refs[kind].count)
			code_refs(&codec, &name->refs[kind]);
}

static void skip_refs(struct cursor *numbers)
{
	for (uint64_t count = get_below(numbers, numbers->left); count; count--)
		if (get_uint(numbers) & 1)
			get_uint(numbers);
}

bool name_next(struct name_reader *reader)
{
	struct cursor *numbers = &reader->record.column[COLUMN_NUMBERS];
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

	reader->kinds = get_u32(numbers);
	reader->lists = (struct bytes){ numbers->at, numbers->left };
	for (uint32_t kinds = reader->kinds; kinds; kinds &= kinds - 1)
		skip_refs(numbers);
	return !text->bad && !numbers->bad;
}

bool name_decode(const struct name_reader *reader, struct arena *arena, struct name *name)
{
	struct record lists = { .column[COLUMN_NUMBERS] = cursor_over(reader->lists) };
	struct codec codec = { .in = &lists, .arena = arena };

	*name = (struct name){ .text = arena_strndup(arena, reader->text, reader->length) };
	for (unsigned kind = 0; kind < NAME_KINDS; kind++)
		if (reader->kinds >> kind & 1)
			code_refs(&codec, &name->refs[kind]);
	return record_ok(&lists);
}
