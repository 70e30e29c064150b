#include "schema/block.h"

#include <xxhash.h>

enum { CHECKSUM_SIZE = sizeof(XXH64_canonical_t) };

/* A column shorter than this does not pay for entropy tables of its own. */
enum { OWN_TABLES_FROM = 256 };

bool record_ok(const struct record *record)
{
	for (unsigned c = 0; c < MAX_COLUMNS; c++)
		if (record->column[c].bad)
			return false;
	return true;
}

void draft_init(struct draft *draft, struct arena *arena, uint32_t columns)
{
	*draft = (struct draft){ .columns = columns, .directory.arena = arena };
	for (unsigned c = 0; c < MAX_COLUMNS; c++)
		draft->column[c].arena = arena;
}

void draft_end_record(struct draft *draft, uint64_t key)
{
	if (!draft->records++)
		draft->first_key = draft->last_key = key;
	put_uint(&draft->directory, key - draft->last_key);
	draft->last_key = key;
	for (unsigned c = 0; c < draft->columns; c++) {
		put_uint(&draft->directory, draft->column[c].size - draft->ended[c]);
		draft->ended[c] = draft->column[c].size;
	}
}

size_t draft_size(const struct draft *draft)
{
	size_t size = draft->directory.size;

	for (unsigned c = 0; c < draft->columns; c++)
		size += draft->column[c].size;
	return size;
}

struct plain_block draft_finish(struct draft *draft, struct arena *arena)
{
	struct plain_block plain = { .key = draft->first_key, .columns = draft->columns };
	struct buffer out = { .arena = arena };

	buffer_reserve(&out, draft_size(draft) + 16);
	put_uint(&out, draft->records);
	put_uint(&out, draft->columns);
	put_raw(&out, draft->directory.at, draft->directory.size);
	for (unsigned c = 0; c < draft->columns; c++) {
		plain.column_start[c] = (uint32_t)out.size;
		put_raw(&out, draft->column[c].at, draft->column[c].size);
		draft->column[c].size = draft->ended[c] = 0;
	}
	draft->records = 0;
	draft->directory.size = 0;
	plain.bytes = buffer_bytes(&out);
	return plain;
}

/* The key seeds the checksum, so a block filed under another key is damaged too. */
static XXH64_canonical_t checksum(uint64_t key, const uint8_t *frame, size_t size)
{
	XXH64_canonical_t sum;

	XXH64_canonicalFromHash(&sum, XXH3_64bits_withSeed(frame, size, key));
	return sum;
}

bool block_pack(const struct plain_block *plain, ZSTD_CCtx *zstd, struct arena *arena,
		struct bytes *stored, struct error *error)
{
	if (plain->bytes.size > MAX_BLOCK_SIZE)
		return fail(error, ERROR_LIMIT,
			    "a record takes %zu bytes, and the format allows %d", plain->bytes.size,
			    MAX_BLOCK_SIZE);

	size_t room = ZSTD_compressBound(plain->bytes.size) + (size_t)MAX_COLUMNS * 16;
	uint8_t *data = arena_alloc(arena, CHECKSUM_SIZE + room);
	ZSTD_outBuffer out = { data + CHECKSUM_SIZE, room, 0 };
	ZSTD_inBuffer in = { plain->bytes.at, 0, 0 };
	size_t status = ZSTD_CCtx_setPledgedSrcSize(zstd, plain->bytes.size);

	/* A flush ends a zstd block, and the next column gets statistics of its own. */
	for (unsigned c = 0; !status && c < plain->columns; c++) {
		in.size = plain->column_start[c];
		if (in.size - in.pos >= OWN_TABLES_FROM &&
		    plain->bytes.size - in.size >= OWN_TABLES_FROM)
			status = ZSTD_compressStream2(zstd, &out, &in, ZSTD_e_flush);
	}
	in.size = plain->bytes.size;
	if (!status)
		status = ZSTD_compressStream2(zstd, &out, &in, ZSTD_e_end);
	if (status)
		return fail(error, ERROR_OUTPUT, "cannot compress: %s", ZSTD_getErrorName(status));

	XXH64_canonical_t sum = checksum(plain->key, out.dst, out.pos);

	memcpy(data, &sum, CHECKSUM_SIZE);
	*stored = (struct bytes){ data, CHECKSUM_SIZE + out.pos };
	return true;
}

uint64_t block_plain_size(struct bytes stored)
{
	if (stored.size <= CHECKSUM_SIZE)
		return 0;

	uint64_t size =
		ZSTD_getFrameContentSize(stored.at + CHECKSUM_SIZE, stored.size - CHECKSUM_SIZE);

	return size <= MAX_BLOCK_SIZE ? size : 0;
}

bool block_unpack(uint64_t key, struct bytes stored, ZSTD_DCtx *zstd, struct arena *arena,
		  struct block *block)
{
	size_t size = block_plain_size(stored);

	if (!size)
		return false;

	struct bytes frame = { stored.at + CHECKSUM_SIZE, stored.size - CHECKSUM_SIZE };
	XXH64_canonical_t sum = checksum(key, frame.at, frame.size);

	if (memcmp(&sum, stored.at, CHECKSUM_SIZE) != 0)
		return false;

	uint8_t *plain = arena_alloc(arena, size);

	return ZSTD_decompressDCtx(zstd, plain, size, frame.at, frame.size) == size &&
	       block_parse(key, (struct bytes){ plain, size }, arena, block);
}

bool block_parse(uint64_t key, struct bytes plain, struct arena *arena, struct block *block)
{
	struct cursor in = cursor_over(plain);
	size_t records = get_below(&in, MAX_BLOCK_RECORDS + 1);
	size_t columns = get_below(&in, MAX_COLUMNS + 1);

	if (!records || !columns || plain.size > MAX_BLOCK_SIZE)
		return false;

	uint64_t *keys = arena_alloc(arena, records * sizeof(*keys));
	uint32_t *starts = arena_alloc(arena, (records + 1) * columns * sizeof(*starts));
	uint64_t sizes[MAX_COLUMNS] = { 0 };

	for (size_t r = 0; r < records; r++) {
		uint64_t step = get_below(&in, UINT64_C(1) << 56);

		if ((step == 0) != (r == 0) || (key + step) >> 56 != key >> 56)
			return false;
		keys[r] = key += step;
		for (size_t c = 0; c < columns; c++) {
			starts[r * columns + c] = (uint32_t)sizes[c];
			sizes[c] += get_below(&in, MAX_BLOCK_SIZE);
		}
	}
	for (size_t c = 0; c < columns; c++) {
		uint32_t base = (uint32_t)(plain.size - in.left);

		get_raw(&in, sizes[c]);
		starts[records * columns + c] = (uint32_t)sizes[c];
		for (size_t r = 0; r <= records; r++)
			starts[r * columns + c] += base;
	}
	*block = (struct block){ (uint32_t)records, (uint32_t)columns, keys, starts, plain };
	return !in.bad && !in.left;
}

void block_record(const struct block *block, uint32_t index, struct record *record)
{
	const uint32_t *start = &block->starts[(size_t)index * block->columns];

	*record = (struct record){ .key = block->keys[index] };
	for (unsigned c = 0; c < block->columns; c++)
		record->column[c] = (struct cursor){ .at = block->plain.at + start[c],
						     .left = start[block->columns + c] - start[c] };
}
