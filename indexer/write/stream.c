#include "indexer/write/stream.h"

#include "schema/body.h"

/*
 * Larger blocks compress better, and a question pays for every byte of those it
 * opens. It opens one of bodies and seldom one of units, but several of types. Only a
 * question about source opens one of statements, which are meant to be shipped.
 */
static size_t block_target(enum stream stream)
{
	switch (stream) {
	case STREAM_STATEMENTS:
		return 512000;
	case STREAM_TYPE_DETAILS:
	case STREAM_FUNCTION_DETAILS:
	case STREAM_OBJECT_DETAILS:
	case STREAM_UNWIND:
		return 256000;
	case STREAM_BODIES:
	case STREAM_UNITS:
	case STREAM_TEXTS:
	case STREAM_CALLS:
		return 64000;
	case STREAM_NAMES:
	case STREAM_LOCALS:
	case STREAM_LABELS:
		return 14000;
	case STREAM_DOUBTS:
	case STREAM_HAZARDS:
	case STREAM_SYMBOLS:
	case STREAM_NOKPROBE:
		return 1000;
	default:
		return 4000;
	}
}

static int compression_level(enum stream stream, bool best)
{
	enum { USUAL_LEVEL = 6, STATEMENTS_LEVEL = 17, BEST_LEVEL = 19 };

	if (best)
		return BEST_LEVEL;
	return stream == STREAM_STATEMENTS ? STATEMENTS_LEVEL : USUAL_LEVEL;
}

void stream_init(struct stream_writer *writer, enum stream stream, struct arena *arena)
{
	*writer = (struct stream_writer){ .stream = stream,
					  .arena = arena,
					  .codec.out = &writer->draft };
	draft_init(&writer->draft, arena, stream == STREAM_BODIES ? BODY_COLUMNS : CODEC_COLUMNS);
}

void stream_end_record(struct stream_writer *writer, uint64_t ref)
{
	draft_end_record(&writer->draft, key_make(writer->stream, ref));
	if (draft_size(&writer->draft) >= block_target(writer->stream) ||
	    writer->draft.records == MAX_BLOCK_RECORDS)
		stream_finish(writer);
}

void stream_finish(struct stream_writer *writer)
{
	if (writer->draft.records)
		vec_push(writer->arena, &writer->blocks,
			 draft_finish(&writer->draft, writer->arena));
}

static void free_context(ZSTD_CCtx **zstd)
{
	ZSTD_freeCCtx(*zstd);
}

bool blocks_pack(const struct plain_block *blocks, uint32_t count, bool best, struct arena *arena,
		 packed_vec *packed, struct error *error)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	DEFER(free_context, &zstd);

	for (uint32_t i = 0; i < count; i++) {
		struct packed_block block = { .key = blocks[i].key };

		ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
				       compression_level(key_stream(block.key), best));
		if (!block_pack(&blocks[i], zstd, arena, &block.stored, error))
			return false;
		vec_push(arena, packed, block);
	}
	return true;
}
