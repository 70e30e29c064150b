/* Numbers, text and blocks as bytes. */
#include "tests/unit/unit.h"

#include "tests/unit/sample.h"

#define BYTES(literal) ((struct bytes){ (const uint8_t *)(literal), sizeof(literal) - 1 })

/* The examples of DWARF 5, tables 7.7 and 7.8, and the extremes. */
static void leb128_is_that_of_dwarf(void **state)
{
	static const uint64_t plain[] = { 2, 127, 128, 129, 12857 };
	static const int64_t signs[] = { 2, -2, 127, -127, 128, -128, 129, -129, INT64_MIN };
	struct cursor in =
		cursor_over(BYTES("\x02\x7e\xff\x00\x81\x7f\x80\x01\x80\x7f\x81\x01\xff\x7e"
				  "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f"));
	struct buffer out = { .arena = *state };

	for (size_t i = 0; i < COUNT_OF(plain); i++)
		put_uint(&out, plain[i]);
	assert_string_equal(bytes_hex(*state, buffer_bytes(&out)), "027f80018101b964");
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		assert_int_equal(get_sleb(&in), signs[i]);
	assert_false(in.bad || in.left);
}

static void numbers_round_trip_and_cuts_are_seen(void **state)
{
	struct dice dice = { 1, *state };
	struct buffer out = { .arena = *state };

	for (int i = 0; i < 5000; i++) {
		uint64_t number = roll_bits(&dice, 64);
		int64_t integer = (int64_t)(roll_bits(&dice, 63) ^ (i & 1 ? UINT64_MAX : 0));
		struct bytes bytes = roll_bytes(&dice, 200);

		out.size = 0;
		put_uint(&out, number);
		put_int(&out, integer);
		put_bytes(&out, bytes);
		put_text(&out, "text");

		struct cursor in = cursor_over(buffer_bytes(&out));

		assert_int_equal(get_uint(&in), number);
		assert_int_equal(get_int(&in), integer);
		assert_true(bytes_equal(get_bytes(&in), bytes));
		assert_string_equal(get_text(&in), "text");
		assert_false(in.bad || in.left);

		in = cursor_over((struct bytes){ out.at, roll(&dice, (uint32_t)out.size) });
		get_uint(&in);
		get_int(&in);
		get_bytes(&in);
		assert_string_equal(get_text(&in), "");
		assert_true(in.bad);
	}
}

static void a_number_out_of_range_spoils_the_cursor(void **state)
{
	struct cursor in = cursor_over(BYTES("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"));
	struct buffer out = { .arena = *state };

	assert_int_equal(get_uint(&in), 0);
	assert_true(in.bad);
	put_uint(&out, UINT32_MAX);
	put_uint(&out, UINT32_MAX + UINT64_C(1));
	put_uint(&out, 5);
	in = cursor_over(buffer_bytes(&out));
	assert_int_equal(get_u32(&in), UINT32_MAX);
	assert_int_equal(get_u32(&in), 0);
	assert_int_equal(get_u32(&in), 0);
	assert_true(in.bad);
}

static void operations_round_trip(void **state)
{
	struct dice dice = { 2, *state };
	struct buffer out = { .arena = *state };

	for (int i = 0; i < 10000; i++) {
		struct op op = roll_op(&dice);

		out.size = 0;
		op_encode(&out, &op);

		struct cursor in = cursor_over(buffer_bytes(&out));
		struct op got = op_decode(&in);

		assert_int_equal(got.code, op.code);
		assert_int_equal(got.number, op.number);
		assert_int_equal(got.offset, op.offset);
		assert_true(bytes_equal(got.data, op.data));
		assert_false(in.bad || in.left);
		in = cursor_over((struct bytes){ out.at, out.size - 1 });
		op_decode(&in);
		assert_true(in.bad);
	}
}

static struct bytes pack(struct plain_block plain, struct arena *arena)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct bytes stored;
	struct error error;
	bool packed = block_pack(&plain, zstd, arena, &stored, &error);

	ZSTD_freeCCtx(zstd);
	check(error.message, packed);
	return stored;
}

static bool unpack(uint64_t key, struct bytes stored, struct arena *arena, struct block *block)
{
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	bool unpacked = block_unpack(key, stored, zstd, arena, block);

	ZSTD_freeDCtx(zstd);
	return unpacked;
}

static void blocks_round_trip(void **state)
{
	for (uint32_t seed = 0; seed < 64; seed++) {
		const char *label = arena_printf(*state, "seed %u", seed);
		struct dice dice = { seed, *state }, again = dice;
		uint32_t columns = 1 + seed % MAX_COLUMNS,
			 records = seed ? seed : MAX_BLOCK_RECORDS;
		uint64_t key = key_make(STREAM_TYPES, 0);
		struct draft draft;
		struct block block;
		struct record record;

		/* A draft is used for one block after another. */
		draft_init(&draft, *state, columns);
		put_text(&draft.column[0], "earlier");
		draft_end_record(&draft, key);
		draft_finish(&draft, *state);
		for (uint32_t r = 0; r < records; r++) {
			for (uint32_t c = 0; c < columns; c++) {
				struct bytes bytes = roll_bytes(&dice, 200);

				put_raw(&draft.column[c], bytes.at, bytes.size);
			}
			draft_end_record(&draft, key += 1 + roll_bits(&dice, 42));
		}

		struct plain_block plain = draft_finish(&draft, *state);
		struct bytes stored = pack(plain, *state);

		check(label, block_plain_size(stored) == plain.bytes.size);
		check(label, unpack(plain.key, stored, *state, &block) && block.records == records);
		key = key_make(STREAM_TYPES, 0);
		for (uint32_t r = 0; r < records; r++) {
			block_record(&block, r, &record);
			for (uint32_t c = 0; c < MAX_COLUMNS; c++)
				check(label,
				      bytes_equal(get_raw(&record.column[c], record.column[c].left),
						  c < columns ? roll_bytes(&again, 200)
							      : BYTES("")));
			key += 1 + roll_bits(&again, 42);
			check(label, record.key == key);
		}
	}
}

static void any_damage_to_a_stored_block_is_seen(void **state)
{
	static const uint8_t flips[] = { 1, 2, 4, 8, 16, 32, 64, 128, 255 };
	struct plain_block plain = sample_block(STREAM_FUNCTIONS, 1, 12, *state);
	struct bytes stored = pack(plain, *state);
	uint8_t *copy = memcpy(arena_zalloc(*state, stored.size + 1), stored.at, stored.size);
	struct block block;

	for (size_t at = 0; at < stored.size; at++) {
		for (size_t i = 0; i < COUNT_OF(flips); i++) {
			copy[at] ^= flips[i];
			assert_false(unpack(plain.key, (struct bytes){ copy, stored.size }, *state,
					    &block));
			copy[at] ^= flips[i];
		}
		assert_false(unpack(plain.key, (struct bytes){ copy, at }, *state, &block));
	}
	assert_false(unpack(plain.key, (struct bytes){ copy, stored.size + 1 }, *state, &block));
	assert_false(unpack(plain.key + 1, stored, *state, &block));
	assert_true(unpack(plain.key, (struct bytes){ copy, stored.size }, *state, &block));
}

static bool parses(uint32_t records, uint64_t first_key, uint64_t step, struct arena *arena)
{
	struct draft draft;
	struct block block;

	draft_init(&draft, arena, 1);
	for (uint32_t r = 0; r < records; r++)
		draft_end_record(&draft, first_key + r * step);
	return block_parse(first_key, draft_finish(&draft, arena).bytes, arena, &block);
}

static void a_block_has_few_records_with_rising_keys_of_one_stream(void **state)
{
	uint64_t key = key_make(STREAM_TYPES, 0);

	assert_true(parses(MAX_BLOCK_RECORDS, key, 1, *state));
	assert_false(parses(MAX_BLOCK_RECORDS + 1, key, 1, *state));
	assert_false(parses(0, key, 1, *state));
	assert_false(parses(2, key, 0, *state));
	assert_false(parses(2, key - 1, 1, *state));
}

static void an_oversized_block_is_refused(void **state)
{
	struct plain_block plain = { .bytes = { arena_zalloc(*state, MAX_BLOCK_SIZE + 1),
						MAX_BLOCK_SIZE + 1 } };
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct bytes stored;
	struct error error;

	assert_false(block_pack(&plain, zstd, *state, &stored, &error));
	assert_int_equal(error.code, ERROR_LIMIT);
	ZSTD_freeCCtx(zstd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(leb128_is_that_of_dwarf),
		TEST(numbers_round_trip_and_cuts_are_seen),
		TEST(a_number_out_of_range_spoils_the_cursor),
		TEST(operations_round_trip),
		TEST(blocks_round_trip),
		TEST(any_damage_to_a_stored_block_is_seen),
		TEST(a_block_has_few_records_with_rising_keys_of_one_stream),
		TEST(an_oversized_block_is_refused),
	};

	return cmocka_run_group_tests_name("bytes", tests, NULL, NULL);
}
