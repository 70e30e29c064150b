/* One report of the kernel's, such as an oops, with all that was found out about it. */
#ifndef QUERY_OOPS_REPORT_H
#define QUERY_OOPS_REPORT_H

#include "query/oops/access.h"
#include "query/oops/kernels.h"

enum { MOST_REPORT_FRAMES = 512 };

struct decoded_frame {
	struct scanned_frame scanned;
	bool exact;		  /* its address is no return address */
	struct position position; /* without a symbol if it is not known */
	uint32_t stack;		  /* which of the report's stacks it is in, from 0 */
	bool recalled;		  /* it is of an earlier line */
	bool interrupted;	  /* the frames before it are of an interrupt */
};

/* It must not be moved. */
struct report {
	enum report_kind kind;
	const char *title;
	uint64_t line;
	struct kernel_name kernel;
	bool named, traced; /* it has said which kernel it is of; and "Call Trace:" */
	VEC(struct scanned_frame) waiting; /* for the former */
	bool interleaved; /* with another, so that some of its lines may be that one's */
	VEC(struct decoded_frame) frames;
	frame_values_vec variables; /* of its first dump */
	struct access access;	    /* if it has an expression */
	struct arena arena[1];
};

/* These copy what they are given, which may live in a question or a store. */
void report_add_frame(struct report *report, struct decoded_frame frame);
void report_keep_variables(struct report *report, const frame_values_vec *variables);
void report_keep_access(struct report *report, const struct access *access);

/*
 * The same for one crash of one build, whatever the addresses, the task, and what was interrupted.
 * It needs no index. NULL if the report has no frames, or is interleaved.
 */
const char *report_signature(struct report *report);

#endif
