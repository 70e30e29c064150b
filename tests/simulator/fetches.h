/* What the kernel makes of a line of kprobe_events: the format of its event, and its records. */
#ifndef TESTS_SIMULATOR_FETCHES_H
#define TESTS_SIMULATOR_FETCHES_H

#include "query/kprobe/fetch.h"
#include "tests/simulator/vm.h"

/* The text of the event's format. With NULL for `offsets`, the fields follow each other. */
const char *line_format(const struct kprobe_line *line, const uint32_t *offsets, uint32_t word,
			struct arena *arena);

/* The record of a hit on x86-64, whose fields follow each other. */
struct bytes line_record(const struct kprobe_line *line, const struct moment *moment,
			 struct arena *arena);

#endif
