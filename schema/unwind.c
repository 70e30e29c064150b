#include "schema/unwind.h"

/* Many functions have the same instructions, which compress best apart from the addresses. */
static void code_instructions(struct codec *codec, struct bytes *instructions)
{
	if (codec->out)
		put_bytes(&codec->out->column[COLUMN_TEXT], *instructions);
	else
		*instructions = get_bytes(&codec->in->column[COLUMN_TEXT]);
}

static uint64_t next_function(const struct unwind_entry *entry)
{
	return (entry->address + entry->size + 15) & ~UINT64_C(15);
}

void code_unwind_page(struct codec *codec, struct unwind_page *page)
{
	uint64_t expected = 0;

	code_length(codec, &page->starts);
	vec_each (start, &page->starts) {
		code_text(codec, &start->augmentation);
		code_u64(codec, &start->code_alignment);
		code_int(codec, &start->data_alignment);
		code_u64(codec, &start->return_register);
		code_instructions(codec, &start->instructions);
	}
	code_length(codec, &page->entries);
	vec_each (entry, &page->entries) {
		code_u32(codec, &entry->start);
		if (codec->in && entry->start >= page->starts.count)
			cursor_spoil(&codec->in->column[COLUMN_NUMBERS]);
	}
	vec_each (entry, &page->entries)
		code_u64(codec, &entry->size);
	vec_each (entry, &page->entries) {
		int64_t gap = (int64_t)(entry->address - expected);

		code_int(codec, &gap);
		entry->address = expected + (uint64_t)gap;
		expected = next_function(entry);
		code_instructions(codec, &entry->instructions);
	}
}
