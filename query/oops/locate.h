/* From a frame of a log to its place in the source. */
#ifndef QUERY_OOPS_LOCATE_H
#define QUERY_OOPS_LOCATE_H

#include "query/oops/kernels.h"
#include "query/oops/scan.h"

/* What a frame's address is. Where the log leaves that open, a call just before it decides. */
enum frame_sense { SENSE_EXACT, SENSE_RETURN, SENSE_EITHER };

struct decoded_frame {
	struct scanned_frame scanned;
	enum frame_sense sense;
	bool exact;		  /* its address is no return address */
	struct position position; /* without a symbol if it is not known */
	string_vec statements;	  /* where the CPU stopped, what quote_position() gives */
	bool unchecked;		  /* the position may be of another build than the log's */
	uint32_t stack;		  /* which of the report's stacks it is in, from 0 */
	bool recalled;		  /* it is of an earlier line */
	bool interrupted;	  /* the frames before it are of an interrupt */
};

/*
 * Fills in `exact`, `position`, `statements` and `unchecked`, and the symbol and offset if the log
 * gave only an address. Why frames of one object get no position is warned of once.
 */
void frame_locate(struct kernels *kernels, const struct kernel_name *name,
		  struct question *question, struct decoded_frame *frame);

#endif
