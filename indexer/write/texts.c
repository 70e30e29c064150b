#include "indexer/write/texts.h"

#include "schema/base/file.h"

/* Leaves room in its block for the smaller files before it. */
enum { MAX_TEXT_SIZE = MAX_BLOCK_SIZE / 2 };

struct embedding texts_embed(struct catalog *catalog, const string_vec *trees)
{
	struct arena scratch;
	struct stream_writer *writer = &catalog->streams[STREAM_TEXTS];
	struct embedding embedding = { 0 };

	arena_init_large(&scratch);
	DEFER(arena_free, &scratch);
	vec_each (known, &catalog->files) {
		const struct file *file = &(*known)->file;
		struct bytes text = { 0 };

		if (!file->uses.count || !path_is_contained(file->path))
			continue;

		void *mark = arena_mark(&scratch);

		for (uint32_t i = 0; i < trees->count && !text.at; i++)
			text = file_read(arena_printf(&scratch, "%s/%s", trees->at[i], file->path),
					 MAX_TEXT_SIZE, &scratch);
		if (text.at) {
			code_source(&writer->codec, &text);
			stream_end_record(writer, (*known)->identity.number);
			embedding.files++;
		} else {
			vec_push(&catalog->arena, &embedding.absent, file->path);
		}
		arena_rewind(&scratch, mark);
	}
	return embedding;
}
