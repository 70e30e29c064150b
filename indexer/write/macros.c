#include "indexer/write/macros.h"

#include <glib.h>

void macros_write(struct macro_table *table, struct stream_writer *writer)
{
	const macro_vec *macros = &table->macros;
	string_vec directory = { 0 };

	for (uint32_t first = 0; first < macros->count; first += MACROS_PER_PAGE)
		vec_push(writer->arena, &directory, macros->at[first].name);
	code_macro_texts(&writer->codec, &directory);
	stream_end_record(writer, MACRO_DIRECTORY);

	/* Every lookup reads the directory, and few read the headers. */
	stream_finish(writer);
	code_macro_texts(&writer->codec, &table->headers);
	stream_end_record(writer, MACRO_HEADERS);
	for (uint32_t number = 0; number < directory.count; number++) {
		uint32_t first = number * MACROS_PER_PAGE;
		macro_vec page = { &macros->at[first], MIN(macros->count - first, MACROS_PER_PAGE),
				   0 };

		code_macro_page(&writer->codec, &page);
		stream_end_record(writer, MACRO_FIRST_PAGE + number);
	}
}
