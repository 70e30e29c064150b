/*
 * A recording of a small program that stands for a kernel: its memory at the start, and then for
 * each instruction its registers and the words that the one before it changed. record.c writes one.
 */
#ifndef TESTS_SIMULATOR_RECORDING_H
#define TESTS_SIMULATOR_RECORDING_H

#include "tests/simulator/vm.h"

/* The file is made of 64-bit words: the start and size of the memory, its bytes, and the steps. */
struct recorded_step {
	uint64_t registers[MOMENT_REGISTERS];
	uint64_t
		changes; /* so many pairs follow, each an offset into the memory and the new word */
};

struct playback {
	struct cursor rest;
	struct moment moment;
	uint8_t *memory;
	u64_vec frames; /* where each of the moment's callers is on the stack */
	struct arena *arena;
};

/* It has the memory at the start, and no registers yet. It aborts if the file cannot be read. */
void playback_open(struct playback *playback, const char *path, struct arena *arena);

/* Goes on to the next instruction, which is a microsecond later. False at the end. */
bool playback_step(struct playback *playback);

#endif
