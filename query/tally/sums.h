/* Sums of 64-bit numbers, which may need more bits than that. */
#ifndef QUERY_TALLY_SUMS_H
#define QUERY_TALLY_SUMS_H

#include "query/bpf/memory.h"
#include "schema/base/arena.h"

/* 128 bits in two's complement. A compiler for a 32-bit machine has no such type. */
struct sum {
	uint64_t low, high;
};

struct sum sum_of_number(uint64_t number, bool is_signed);

/* Gives the sum in the words of a struct bpf_tally, exactly for up to 2^42 numbers. */
struct sum sum_of_words(const uint64_t words[SUM_WORDS], bool is_signed);

struct sum sum_plus(struct sum a, struct sum b);
struct sum sum_minus(struct sum a, struct sum b);
int sum_order(struct sum a, struct sum b);

/* A quotient, rounded towards zero. */
struct mean {
	uint64_t whole;
	unsigned hundredths;
	bool is_negative;
};

/* `count` is how many numbers of 64 bits the sum has, and is not 0. */
struct mean sum_mean(struct sum sum, uint64_t count);

/* Gives the sum in decimal. */
const char *sum_text(struct arena *arena, struct sum sum);

#endif
