/* .debug_frame, from the index's unwind rules. */
#include <dwarf.h>

#include "query/export/debug_info.h"

enum { FRAME_VERSION = 3 };

static void end_entry(struct output *output, struct chunk *chunk, uint32_t mark,
		      struct bytes instructions)
{
	put_raw(&chunk->bytes, instructions.at, instructions.size);
	while (chunk_size(chunk) % output->arch->word)
		put_byte(&chunk->bytes, DW_CFA_nop);
	length_fill(output, chunk, mark);
}

static uint32_t write_start(struct output *output, struct chunk *chunk,
			    const struct unwind_start *start)
{
	uint32_t mark = length_reserve(output, chunk);

	put_fixed(output, &chunk->bytes, DW_CIE_ID_32, 4);
	put_byte(&chunk->bytes, FRAME_VERSION);
	put_text(&chunk->bytes, start->augmentation);
	put_uint(&chunk->bytes, start->code_alignment);
	put_sleb(&chunk->bytes, start->data_alignment);
	put_uint(&chunk->bytes, start->return_register);
	end_entry(output, chunk, mark, start->instructions);
	return mark;
}

void frames_write(struct output *output)
{
	struct chunk *chunk = &output->sections[DEBUG_FRAME];
	const struct unwind_page *page;

	for (uint64_t number = 0; (page = store_unwind_page(output->module, number)); number++) {
		uint32_t *starts = arena_array(output->arena, uint32_t, page->starts.count);

		for (uint32_t i = 0; i < page->starts.count; i++)
			starts[i] = write_start(output, chunk, &page->starts.at[i]);
		vec_each (entry, &page->entries) {
			uint32_t mark = length_reserve(output, chunk);

			put_fixed(output, &chunk->bytes, starts[entry->start], 4);
			put_address(output, chunk, entry->address, NULL);
			put_fixed(output, &chunk->bytes, entry->size, output->arch->word);
			end_entry(output, chunk, mark, entry->instructions);
		}
	}
}
