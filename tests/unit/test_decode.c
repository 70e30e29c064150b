/* Records of known bytes, in both byte orders, against displays that are written out by hand. */
#include "tests/unit/unit.h"

#include "query/decode/decode.h"

/* A record that is being written. */
struct scene {
	struct arena *arena;
	bool big_endian;
	uint8_t bytes[512];
	uint32_t size, slot_count;
	struct slot slots[8];
};

static void put_at(struct scene *scene, uint32_t offset, uint64_t number, uint32_t size)
{
	for (uint32_t i = 0; i < size; i++)
		scene->bytes[offset + (scene->big_endian ? size - 1 - i : i)] =
			(uint8_t)(number >> 8 * i);
}

static uint32_t add_slot(struct scene *scene, enum slot_kind kind, uint32_t size)
{
	scene->slots[scene->slot_count] =
		(struct slot){ .kind = kind, .offset = scene->size, .size = size };
	scene->size += size;
	return scene->slot_count++;
}

static uint32_t add_number(struct scene *scene, uint64_t number, uint32_t size)
{
	put_at(scene, scene->size, number, size);
	return add_slot(scene, SLOT_BYTES, size);
}

static void add_part(struct scene *scene, struct display *display, uint64_t number, uint32_t size,
		     uint32_t shift, uint32_t bits)
{
	struct term term = { .kind = TERM_RECORDED,
			     .number = add_number(scene, number, size),
			     .size = size };

	display->kind = DISPLAY_NUMBER;
	vec_push(scene->arena, &display->parts,
		 (struct part){ term_new(scene->arena, term), shift, bits });
}

/* A text that faulted is NULL. It takes no room, but its length is what room was left. */
static void add_text(struct scene *scene, uint32_t offset, const char *text)
{
	uint32_t length = text ? (uint32_t)strlen(text) + 1 : 3;

	put_at(scene, offset, length << 16 | scene->size, 4);
	if (text) {
		memcpy(scene->bytes + scene->size, text, length);
		scene->size += length;
	}
}

/* Adds slots for texts that follow each other, and gives the last. */
static uint32_t add_texts(struct scene *scene, uint32_t count)
{
	for (uint32_t i = 0; i + 1 < count; i++) {
		uint32_t slot = add_slot(scene, SLOT_TEXT, 4);

		scene->slots[slot].next_text = scene->size;
	}
	return add_slot(scene, SLOT_TEXT, 4);
}

static struct datum decoded(struct scene *scene, const struct display *display)
{
	struct decoder decoder = { .record = { scene->bytes, scene->size },
				   .slots = scene->slots,
				   .word = 8,
				   .big_endian = scene->big_endian,
				   .arena = scene->arena };

	return decode_value(&decoder, display);
}

static bool has_text(struct datum datum, enum datum_kind kind, const char *text)
{
	return datum.kind == kind && datum.text.size == strlen(text) &&
	       !memcmp(datum.text.at, text, datum.text.size);
}

static void numbers_have_their_width_sign_and_order(void **state)
{
	static const struct {
		const char *label;
		uint64_t recorded;
		uint32_t size, shift, width, bits;
		enum style style;
		bool swapped;
		enum datum_kind kind;
		int64_t number;
	} cases[] = {
		{ "short", 0xfed4, 2, 0, 16, 16, STYLE_SIGNED, false, DATUM_SIGNED, -300 },
		{ "int in a register", 0x12345678fffffff9, 8, 0, 32, 32, STYLE_SIGNED, false,
		  DATUM_SIGNED, -7 },
		{ "signed bits", 0x7ec, 2, 3, 5, 32, STYLE_SIGNED, false, DATUM_SIGNED, -3 },
		{ "unsigned bits", 0x7ec, 2, 3, 5, 32, STYLE_NATURAL, false, DATUM_UNSIGNED, 29 },
		{ "port", 0x901f, 2, 0, 16, 16, STYLE_NATURAL, true, DATUM_UNSIGNED, 8080 },
		{ "address in a register", 0xffffffff0100007f, 8, 0, 32, 32, STYLE_HEX, true,
		  DATUM_HEX, 0x7f000001 },
		{ "hash", 0x123456789abc, 8, 0, 64, 64, STYLE_NATURAL, false, DATUM_LARGE,
		  0x123456789abc },
		{ "bool", 0x301, 4, 0, 8, 8, STYLE_BOOL, false, DATUM_BOOL, 1 },
		{ "damaged bool", 2, 1, 0, 8, 8, STYLE_BOOL, false, DATUM_UNSIGNED, 2 },
		{ "no error", 0xfffff000, 4, 0, 32, 32, STYLE_POINTER, false, DATUM_HEX,
		  0xfffff000 },
		{ "nameless error", 0xfffff001, 4, 0, 32, 32, STYLE_POINTER, false, DATUM_SIGNED,
		  -4095 },
		{ "low pointer", 0xfffffffe, 8, 0, 64, 64, STYLE_POINTER, false, DATUM_HEX,
		  0xfffffffe },
	};

	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		const __typeof__(*cases) *own = &cases[i / 2];
		struct scene scene = { .arena = *state, .big_endian = i % 2 };
		struct display display = { .style = own->style,
					   .is_signed = own->style == STYLE_SIGNED,
					   .swapped = own->swapped,
					   .bits = own->bits };

		add_part(&scene, &display, own->recorded, own->size, own->shift, own->width);

		struct datum datum = decoded(&scene, &display);

		check(own->label, datum.kind == own->kind && datum.number == (uint64_t)own->number);
	}
}

static void pieces_are_joined_from_the_lowest(void **state)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct scene scene = { .arena = *state, .big_endian = big_endian };
		struct display wide = { .style = STYLE_SIGNED, .is_signed = true, .bits = 64 };

		add_part(&scene, &wide, (uint32_t)-6000000000, 4, 0, 32);
		add_part(&scene, &wide, (uint64_t)-6000000000 >> 32, 4, 0, 32);
		assert_int_equal(decoded(&scene, &wide).number, -6000000000);
	}
}

static void a_pointer_guards_what_is_behind_it(void **state)
{
	static const struct {
		int64_t pointer;
		const char *word;
	} cases[] = { { 0, "NULL" }, { -2, "-ENOENT" }, { 0x10000, NULL } };

	for (size_t i = 0; i < 4 * COUNT_OF(cases); i++) {
		const char *word = cases[i / 4].word;
		uint32_t size = i & 2 ? 4 : 8;
		struct scene scene = { .arena = *state, .big_endian = i & 1 };
		struct display pointer = { .style = STYLE_POINTER, .bits = 8 * size },
			       member = { .style = STYLE_UNSIGNED, .bits = 8 };

		add_part(&scene, &pointer, (uint64_t)cases[i / 4].pointer, size, 0, 8 * size);
		add_part(&scene, &member, 9, 1, 0, 8);
		vec_push(scene.arena, &member.guards, 0);
		assert_true(!word || has_text(decoded(&scene, &pointer), DATUM_WORD, word));
		assert_int_equal(decoded(&scene, &member).kind,
				 word ? DATUM_FAULT : DATUM_UNSIGNED);
	}
}

static void a_text_that_faulted_is_not_the_next_one(void **state)
{
	static const char *const texts[] = { "one", NULL, "", NULL };

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct scene scene = { .arena = *state, .big_endian = big_endian };
		uint32_t task = add_texts(&scene, 5);

		for (uint32_t i = 0; i < 5; i++)
			add_text(&scene, 4 * i, i < 4 ? texts[i] : "task");
		for (uint32_t i = 0; i < 4; i++) {
			struct datum datum = decoded(
				&scene, &(struct display){ .kind = DISPLAY_STRING, .slot = i });

			assert_true(texts[i] ? has_text(datum, DATUM_STRING, texts[i])
					     : datum.kind == DATUM_FAULT);
		}

		struct display last = { .kind = DISPLAY_STRING, .slot = task };

		assert_true(has_text(decoded(&scene, &last), DATUM_STRING, "task"));
		scene.size--;
		assert_int_equal(decoded(&scene, &last).kind, DATUM_FAULT);
	}
}

/* Of 32 characters before a page that faults, the first 8 were read singly and the rest by words.
 */
static void chars_stop_before_a_page_that_faults(void **state)
{
	static const struct {
		uint64_t in_page;
		const char *text;
		bool cut;
	} cases[] = { { 20, "0123456789abcdef", true },
		      { 3, "012", true },
		      { 8, "01234567", true },
		      { 24, "0123456789abcdefghij", false } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct scene scene = { .arena = *state };
		struct display pointer = { .style = STYLE_POINTER, .bits = 64 },
			       chars = { .kind = DISPLAY_CHARS, .has_rest = true };

		add_part(&scene, &pointer, 0x20000 - cases[i].in_page, 8, 0, 64);
		memcpy(scene.bytes + scene.size, "0123456789abcdefghij", 21);
		chars.slot = add_slot(&scene, SLOT_BYTES, 8);
		chars.rest_slot = add_slot(&scene, SLOT_BYTES, 24);
		vec_push(scene.arena, &chars.end_guards, add_slot(&scene, SLOT_TEXT, 4));
		assert_int_equal(decoded(&scene, &chars).kind, DATUM_FAULT);
		chars.start = pointer.parts.at->term;

		struct datum datum = decoded(&scene, &chars);

		assert_true(has_text(datum, DATUM_STRING, cases[i].text));
		assert_int_equal(datum.cut, cases[i].cut);
	}
}

/* The second string takes the room of the third, and that of the end mark. */
static void a_string_that_took_all_room_is_cut(void **state)
{
	struct scene scene = { .arena = *state };
	uint32_t mark = add_texts(&scene, 4);
	struct datum strings[3];

	for (uint32_t i = 0; i < mark; i++)
		scene.slots[i].end_mark = scene.slots[mark].offset;
	add_text(&scene, 0, "whole");
	add_text(&scene, 4, "/tm");
	put_at(&scene, 8, scene.size, 4);
	put_at(&scene, 12, scene.size, 4);
	for (uint32_t i = 0; i < COUNT_OF(strings); i++)
		strings[i] =
			decoded(&scene, &(struct display){ .kind = DISPLAY_STRING, .slot = i });
	assert_true(has_text(strings[0], DATUM_STRING, "whole") && !strings[0].cut);
	assert_true(has_text(strings[1], DATUM_STRING, "/tm") && strings[1].cut);
	assert_int_equal(strings[2].kind, DATUM_ABSENT);
}

static void a_number_past_the_end_is_zero(void **state)
{
	struct bytes record = bytes_of("\1\2\3");

	(void)state;
	assert_int_equal(bytes_number(record, 1, 2, false), 0x302);
	assert_int_equal(bytes_number(record, 1, 2, true), 0x203);
	assert_int_equal(bytes_number(record, 2, 2, true), 0);
	assert_int_equal(bytes_number(record, SIZE_MAX, 2, false), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(numbers_have_their_width_sign_and_order),
		TEST(pieces_are_joined_from_the_lowest),
		TEST(a_pointer_guards_what_is_behind_it),
		TEST(a_text_that_faulted_is_not_the_next_one),
		TEST(chars_stop_before_a_page_that_faults),
		TEST(a_string_that_took_all_room_is_cut),
		TEST(a_number_past_the_end_is_zero),
	};

	return cmocka_run_group_tests_name("decode", tests, NULL, NULL);
}
