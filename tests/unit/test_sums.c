/* Sums of more than 64 bits. The expected texts are multiples of powers of two, worked out apart.
 */
#include "tests/unit/unit.h"

#include "query/tally/sums.h"

#define TOP_BIT (UINT64_C(1) << 63)

/* What a program has in its table after adding a number so many times. */
static void add_words(uint64_t words[SUM_WORDS], uint64_t number, bool is_signed, uint64_t times)
{
	for (int i = 0; i < SUM_WORDS; i++) {
		words[i] += number * times;
		number = is_signed ? (uint64_t)((int64_t)number >> SUM_SHIFT) : number >> SUM_SHIFT;
	}
}

static void the_kernels_words_give_the_whole_sum(void **state)
{
	static const struct {
		uint64_t number;
		bool is_signed;
		uint64_t times;
		const char *sum;
	} cases[] = {
		{ 0, false, 1, "0" },
		{ TOP_BIT, false, 2, "18446744073709551616" },
		{ TOP_BIT, true, 2, "-18446744073709551616" },
		{ UINT64_MAX, true, UINT64_C(1) << 41, "-2199023255552" },
		{ UINT64_MAX, false, 1000000000000, "18446744073709551615000000000000" },
		{ INT64_MAX, true, 1000000000000, "9223372036854775807000000000000" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint64_t words[SUM_WORDS] = { 0 };

		add_words(words, cases[i].number, cases[i].is_signed, cases[i].times);
		assert_string_equal(sum_text(*state, sum_of_words(words, cases[i].is_signed)),
				    cases[i].sum);
	}
}

static void a_hit_that_is_half_added_counts_whole(void **state)
{
	uint64_t words[SUM_WORDS] = { 0 };

	add_words(words, 10, true, 1);
	words[0] -= 3;
	assert_string_equal(sum_text(*state, sum_of_words(words, true)), "7");
}

static void sums_carry_borrow_and_sort(void **state)
{
	struct sum half = sum_of_number(TOP_BIT, false), five = sum_of_number(5, false);
	struct sum sum = sum_plus(sum_plus(half, half), five);

	assert_string_equal(sum_text(*state, sum), "18446744073709551621");
	assert_string_equal(sum_text(*state, sum_minus(half, sum)), "-9223372036854775813");
	assert_true(sum_order(sum, half) > 0 && sum_order(half, five) > 0);
	assert_true(sum_order(sum_of_number(UINT64_MAX, true), five) < 0);
}

static void a_mean_is_exact_beyond_64_bits(void **state)
{
	struct sum most = sum_of_number(UINT64_MAX, false);
	struct mean large = sum_mean(sum_plus(sum_plus(most, most), sum_of_number(1, false)), 3);
	struct mean small = sum_mean(sum_of_number((uint64_t)-7, true), 4);

	(void)state;
	assert_int_equal(large.whole, UINT64_C(12297829382473034410));
	assert_int_equal(large.hundredths, 33);
	assert_true(small.is_negative && small.whole == 1 && small.hundredths == 75);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_kernels_words_give_the_whole_sum),
		TEST(a_hit_that_is_half_added_counts_whole),
		TEST(sums_carry_borrow_and_sort),
		TEST(a_mean_is_exact_beyond_64_bits),
	};

	return cmocka_run_group_tests_name("sums", tests, NULL, NULL);
}
