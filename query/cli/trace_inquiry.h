/* What the traces of one --why have in common. */
#ifndef QUERY_CLI_TRACE_INQUIRY_H
#define QUERY_CLI_TRACE_INQUIRY_H

#include "query/cli/trace_run.h"

struct inquiry {
	struct session *session;
	struct trace_extent extent;
	unsigned runs;
	int status;		  /* of the first, unless a later one failed or was interrupted */
	uint64_t memory_held;	  /* bytes of the kernel's that the runs so far may have left */
	bool failed, interrupted; /* the last */

	/* Of the failure, once it is known: */
	int error;
	struct position origin;
	struct position caller; /* the last function of the trail that takes a return probe */
};

/* How often the program may still be run, or the process watched. */
uint64_t inquiry_runs_left(const struct inquiry *inquiry);

void inquiry_start_trace(const struct inquiry *inquiry, struct trace *trace, bool stack,
			 u64_vec wide);

/* Runs the program, or watches the process, once more. The sink is made silent. */
bool inquiry_run(struct inquiry *inquiry, struct trace *trace, event_vec *events, struct sink sink);

/* Prints the line of the origin that decided. */
bool inquiry_find_line(struct inquiry *inquiry);

#endif
