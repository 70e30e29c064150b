/* One report of the kernel's, such as an oops, with all that was found out about it. */
#ifndef QUERY_OOPS_REPORT_H
#define QUERY_OOPS_REPORT_H

#include "query/oops/dump.h"

enum { MOST_REPORT_FRAMES = 512 };

typedef VEC(struct decoded_frame) decoded_frame_vec;

/* What one line has told. It lasts until the question is cleared. */
struct finding {
	decoded_frame_vec frames;
	frame_values_vec variables;
	struct access access; /* if it has an expression */
	struct finding *next; /* what the same line has told of another report; or NULL */
};

/* A report must not be moved. */
struct report {
	enum report_kind kind;
	const char *title, *host;
	uint64_t line;
	struct kernel_name kernel;
	bool named, traced; /* it has said which kernel it is of; and "Call Trace:" */
	VEC(struct scanned_frame) waiting; /* for the former */
	bool interleaved; /* with another, so that some of its lines may be that one's */
	decoded_frame_vec frames;
	frame_values_vec variables; /* of its first dump */
	struct access access;	    /* if it has an expression */

	/* If its frames are bare addresses, these wait with them for the kernel's offset. */
	struct dump dump;
	struct fault fault;
	bool tried_offset;

	struct arena arena[1];
};

/* These copy what they are given, which may live in a question or a store. */
void report_add_frame(struct report *report, struct decoded_frame frame);
void report_keep_variables(struct report *report, const frame_values_vec *variables);
void report_keep_access(struct report *report, const struct access *access);

/* Whether a report has frames, and none of them has a symbol. */
bool report_is_bare(const struct report *report);

/*
 * Readies a report that has ended. Among frames with symbols, it drops the bare addresses, which
 * are of generated code. It marks the frames whose object has since been found to be another build.
 */
void report_finish(struct report *report, const struct kernels *kernels);

/*
 * A signature is the same for one crash of one build, whatever the addresses, the task, and what
 * was interrupted. It needs an index only for frames that the log gives by address. It is NULL if
 * the report lacks the frames for one, or is interleaved.
 */
const char *report_signature(struct report *report);

#endif
