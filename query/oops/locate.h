/* From a frame of a log to its place in the source. */
#ifndef QUERY_OOPS_LOCATE_H
#define QUERY_OOPS_LOCATE_H

#include "query/oops/report.h"

/* What its address is. Where the log leaves that open, a call just before it decides. */
enum frame_sense { SENSE_EXACT, SENSE_RETURN, SENSE_EITHER };

/* Fills in `exact` and `position`. Why frames of one object get no position is warned of once. */
void frame_locate(struct kernels *kernels, const struct kernel_name *name,
		  struct question *question, enum frame_sense sense, struct decoded_frame *frame);

#endif
