/* The texts in which tracefs describes its pages and records. */
#include "tests/unit/unit.h"

#include "query/engine/tracefs/event_format.h"

static const char *header_page(struct arena *arena, unsigned word)
{
	return arena_printf(arena,
			    "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			    "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
			    "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
			    "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
			    word, 8 + word, 4088 - word);
}

static void the_word_is_the_kernels(void **state)
{
	assert_int_equal(event_format_word(header_page(*state, 4)), 4);
	assert_int_equal(event_format_word(header_page(*state, 8)), 8);
	assert_int_equal(event_format_word(header_page(*state, 2)), 0);
	assert_int_equal(event_format_word("\tfield: u64 timestamp;\toffset:0;\tsize:8;\n"), 0);
	assert_int_equal(event_format_word(""), 0);
}

/* __10 precedes __1, and __probe_ip precedes __probe, as they can in a shared event. */
static const char format[] =
	"name: probedex_7_0\nID: 1502\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:unsigned long __probe_ip;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:__data_loc char[][2] __10;\toffset:16;\tsize:8;\tsigned:1;\n"
	"\tfield:__data_loc char[] __task;\toffset:24;\tsize:4;\tsigned:1;\n"
	"\tfield:u64 __1[2];\toffset:28;\tsize:16;\tsigned:0;\n"
	"\tfield:u8[3] __2;\toffset:44;\tsize:3;\tsigned:0;\n"
	"\tfield:u32 __probe;\toffset:47;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"(%lx) __10={\\\"%s\\\",\\\"%s\\\"} __3=%u\", REC->__probe_ip, __get_str(__10[0]), __get_str(__10[1]), REC->__3[0]\n";

static void each_field_is_found_by_its_whole_name(void **state)
{
	static const struct {
		const char *name;
		uint32_t offset;
	} fields[] = { { "common_type", 0 }, { "common_pid", 4 }, { "__probe_ip", 8 },
		       { "__10", 16 },	     { "__task", 24 },	  { "__1", 28 },
		       { "__2", 44 },	     { "__probe", 47 } };
	static const char *const absent[] = { "pid", "__", "__3", "__probe_func" };
	uint32_t offset;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		check(fields[i].name, event_format_offset(format, fields[i].name, &offset) &&
					      offset == fields[i].offset);
	for (size_t i = 0; i < COUNT_OF(absent); i++)
		check(absent[i], !event_format_offset(format, absent[i], &offset));
}

static void an_id_has_16_bits(void **state)
{
	(void)state;
	assert_int_equal(event_format_id(format), 1502);
	assert_int_equal(event_format_id("name: e\nID: 65535\n"), 65535);
	assert_int_equal(event_format_id("name: e\nID: 65537\n"), 0);
	assert_int_equal(event_format_id(""), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_word_is_the_kernels),
		TEST(each_field_is_found_by_its_whole_name),
		TEST(an_id_has_16_bits),
	};

	return cmocka_run_group_tests_name("event_format", tests, NULL, NULL);
}
