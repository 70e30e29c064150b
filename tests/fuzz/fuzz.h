/* libFuzzer's interface, and what the targets share with the program that writes their seeds. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "query/store/question.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* A promise of the code under test. Unlike assert(), no flag turns it off. */
#define require(condition)                                                                      \
	((condition) ? (void)0                                                                  \
		     : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), \
			abort()))

/* It lasts until the next. Its memory is reused, since ASan is slow to map so much. */
static inline struct question *next_question(const struct indexes *indexes,
					     struct question_options options)
{
	static struct question question;

	if (!question.start)
		question_begin(&question, indexes, &options);
	question_clear(&question);
	question.indexes = indexes;
	question.options = options;
	*question.error = (struct error){ 0 };
	return &question;
}

/* An input of the `expression` target: this, a frame base, and the expression. */
struct scene {
	uint8_t arch, address, frame_base_size;
	uint8_t bit_offset, bits, whole_bits;
};

#endif
