#include "query/tally/sums.h"

static bool is_negative(struct sum sum)
{
	return (int64_t)sum.high < 0;
}

struct sum sum_of_number(uint64_t number, bool is_signed)
{
	return (struct sum){ number, is_signed && (int64_t)number < 0 ? UINT64_MAX : 0 };
}

struct sum sum_plus(struct sum a, struct sum b)
{
	struct sum sum = { a.low + b.low, a.high + b.high };

	if (sum.low < a.low)
		sum.high++;
	return sum;
}

struct sum sum_minus(struct sum a, struct sum b)
{
	struct sum difference = { a.low - b.low, a.high - b.high };

	if (a.low < b.low)
		difference.high--;
	return difference;
}

/*
 * Each word, shifted up, is an estimate of the sum that the word before it has the low bits of.
 * That sum is the nearest number with those bits. So a hit that the kernel had added to only some
 * of the words when they were read is counted whole or not at all.
 */
struct sum sum_of_words(const uint64_t words[SUM_WORDS], bool is_signed)
{
	struct sum sum = sum_of_number(words[SUM_WORDS - 1], is_signed);

	for (int i = SUM_WORDS - 2; i >= 0; i--) {
		struct sum estimate = { sum.low << SUM_SHIFT,
					sum.high << SUM_SHIFT | sum.low >> (64 - SUM_SHIFT) };

		sum = sum_plus(estimate, sum_of_number(words[i] - estimate.low, true));
	}
	return sum;
}

int sum_order(struct sum a, struct sum b)
{
	return a.high != b.high ? ORDER((int64_t)a.high, (int64_t)b.high) : ORDER(a.low, b.low);
}

struct mean sum_mean(struct sum sum, uint64_t count)
{
	struct sum magnitude = is_negative(sum) ? sum_minus((struct sum){ 0 }, sum) : sum;
	struct mean mean = { 0 };
	uint64_t rest = magnitude.high;

	for (int bit = 63; bit >= 0; bit--) {
		rest = rest << 1 | (magnitude.low >> bit & 1);
		mean.whole = mean.whole << 1 | (rest >= count);
		if (rest >= count)
			rest -= count;
	}
	mean.hundredths = (unsigned)(rest * 100 / count);
	mean.is_negative = is_negative(sum) && (mean.whole || mean.hundredths);
	return mean;
}

/* Divides the sum by 10, in pieces of 32 bits, and gives the remainder. */
static unsigned take_digit(struct sum *sum)
{
	uint64_t upper = sum->high % 10 << 32 | sum->low >> 32;
	uint64_t lower = upper % 10 << 32 | (uint32_t)sum->low;

	*sum = (struct sum){ upper / 10 << 32 | lower / 10, sum->high / 10 };
	return (unsigned)(lower % 10);
}

const char *sum_text(struct arena *arena, struct sum sum)
{
	enum { MOST_CHARACTERS = 40 };
	struct sum rest = is_negative(sum) ? sum_minus((struct sum){ 0 }, sum) : sum;
	char *text = (char *)arena_zalloc(arena, MOST_CHARACTERS + 1) + MOST_CHARACTERS;

	do
		*--text = (char)('0' + take_digit(&rest));
	while (rest.low || rest.high);
	if (is_negative(sum))
		*--text = '-';
	return text;
}
