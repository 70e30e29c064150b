/* No name can drive a terminal or forge a line. */
#include "tests/unit/unit.h"

static const char *printed(const char *text, struct arena *arena)
{
	size_t room = 4 * strlen(text) + 2;
	char *line = arena_zalloc(arena, room);
	FILE *stream = fmemopen(line, room, "w");

	check(text, stream);
	print_line(stream, "%s", text);
	assert_int_equal(fclose(stream), 0);
	return line;
}

static void of_single_bytes_only_ascii_text_and_tab_are_kept(void **state)
{
	for (int byte = 1; byte < 256; byte++) {
		bool kept = byte == '\t' || (byte >= ' ' && byte <= '~');

		assert_string_equal(printed(arena_printf(*state, "<%c>", byte), *state),
				    arena_printf(*state, kept ? "<%c>\n" : "<\\x%02x>\n", byte));
	}
}

static void utf8_is_kept_but_for_its_controls(void **state)
{
	assert_string_equal(printed("", *state), "\n");
	assert_string_equal(printed("\u00e9\u20ac\U0001f600", *state), "\u00e9\u20ac\U0001f600\n");
	assert_string_equal(printed("\033[2J\r\np:x", *state), "\\x1b[2J\\x0d\\x0ap:x\n");
	assert_string_equal(printed("\xc2\x9b", *state), "\\xc2\\x9b\n");
	assert_string_equal(printed("\xe2\x82", *state), "\\xe2\\x82\n");
	assert_string_equal(printed("\xe2\n\x82", *state), "\\xe2\\x0a\\x82\n");
}

/* RFC 3629, section 4: overlong forms (here of ESC), surrogates, and what is past U+10FFFF. */
static void ill_formed_utf8_is_escaped(void **state)
{
	assert_string_equal(printed("\xc0\x9b", *state), "\\xc0\\x9b\n");
	assert_string_equal(printed("\xe0\x80\x9b", *state), "\\xe0\\x80\\x9b\n");
	assert_string_equal(printed("\xf0\x80\x80\x9b", *state), "\\xf0\\x80\\x80\\x9b\n");
	assert_string_equal(printed("\xed\xa0\x9b", *state), "\\xed\\xa0\\x9b\n");
	assert_string_equal(printed("\xf4\x90\x80\x9b", *state), "\\xf4\\x90\\x80\\x9b\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(of_single_bytes_only_ascii_text_and_tab_are_kept),
		TEST(utf8_is_kept_but_for_its_controls),
		TEST(ill_formed_utf8_is_escaped),
	};

	return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
