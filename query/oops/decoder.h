/* From the lines of a log to what they mean, one line at a time and in bounded memory. */
#ifndef QUERY_OOPS_DECODER_H
#define QUERY_OOPS_DECODER_H

#include "query/oops/log.h"
#include "query/oops/report.h"

/* The lines of one task or CPU of one host, as far as the log tells those apart. */
struct log_source {
	char host[256], caller[16];
	uint64_t last_line; /* by the decoder's count; 0 if it is not in use */
	struct kernel_name kernel;

	struct report *report; /* that is under way, or NULL */
	unsigned quiet_lines;  /* since its last that said anything */
	struct fault fault;

	bool in_trace; /* under a heading, so that a few other lines may come between its frames */
	bool in_stack, of_proc, in_user_stack, after_interrupt, left_interrupt;
	struct kept_frame exception; /* that crash has named, until its address comes */
	struct dump dump;
	uint64_t dump_line;
	unsigned open_dumps; /* more than one are mixed, and tell nothing */
	bool mixed;
};

/* Set the first four members. The decoder must not be moved. */
struct log_decoder {
	struct question *question;
	struct kernels *kernels;
	void (*done)(void *context, struct report *report);
	void *context;

	uint64_t input_line;
	uint64_t lines; /* of the kernel's so far; one may take many of the input's */
	struct log_source sources[32];

	/* Bare reports that have ended, and wait for their kernel's offset, from the oldest. */
	struct report *held[32];
	unsigned held_count;
};

void decoder_add(struct log_decoder *decoder, const struct log_line *line, struct finding *finding);

/* Ends the reports that are under way or held. It may add warnings to the question. */
void decoder_flush(struct log_decoder *decoder);

#endif
