/* From the lines of a log to what they mean, one line at a time and in bounded memory. */
#ifndef QUERY_OOPS_DECODER_H
#define QUERY_OOPS_DECODER_H

#include "query/oops/log.h"
#include "query/oops/report.h"

/* What one line has told. It lasts until the question is cleared. */
struct finding {
	VEC(struct decoded_frame) frames;
	frame_values_vec variables;
	struct access access; /* if it has an expression */
};

/* A frame that outlasts its line. Its symbol is "" if there is none. */
struct kept_frame {
	char symbol[MAX_NAME + 1], module[64];
	uint64_t offset, size;
};

/* The registers of one CPU, and what goes with them. */
struct dump {
	struct kept_frame frame;
	struct register_dump registers;
	bool whole;
	uint8_t code[LONGEST_INSTRUCTION], code_size;
	bool explained;
};

/* The lines of one task or CPU of one host, as far as the log tells those apart. */
struct voice {
	char host[256], caller[16];
	uint64_t last_line; /* 0 if it is not in use */
	struct kernel_name kernel;

	struct report *report; /* that is under way, or NULL */
	unsigned quiet_lines;  /* since its last that said anything */
	bool has_fault_address;
	uint64_t fault_address;
	int access;

	bool in_trace; /* under a heading, so that a few other lines may come between its frames */
	bool in_stack, of_proc, in_user_stack, after_interrupt, left_interrupt;
	struct dump dump;
	uint64_t dump_line;
	unsigned open_dumps; /* more than one are mixed, and tell nothing */
	bool mixed;
};

/* Set the first four. It must not be moved. */
struct log_decoder {
	struct question *question;
	struct kernels *kernels;
	void (*done)(void *context, struct report *report);
	void *context;

	struct voice voices[32];
};

void decoder_add(struct log_decoder *decoder, const struct log_line *line, struct finding *finding);

/* Ends the reports that are under way. */
void decoder_flush(struct log_decoder *decoder);

#endif
