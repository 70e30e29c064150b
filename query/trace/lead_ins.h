/*
 * Some lines run only if their address is reached from the instruction before it, their lead-in.
 * Jumps to that address are other lines' paths. A hidden probe on the lead-in tells the two apart,
 * and the line's own probe stays where its time and values are right.
 */
#ifndef QUERY_TRACE_LEAD_INS_H
#define QUERY_TRACE_LEAD_INS_H

#include "query/trace/hit.h"

/* A lead-in that a task has passed, and whose line it has not reached yet. */
struct passed_lead_in {
	uint64_t stack;
	uint32_t pid;
	const struct probe *line;
};

typedef VEC(struct passed_lead_in) passed_vec; /* by stack */

struct lead_ins {
	passed_vec passed;
	bool overflowed;

	/*
	 * A task that was within a lead-in's call before the trace began reaches the line
	 * unannounced. That cannot be so for a stack frame that has reached the line already.
	 */
	bool has_older_tasks;
	passed_vec arrived;
};

/*
 * Gives a hidden site to each site that has a lead-in and no filter. In a tally, a site that reads
 * nothing is moved to its lead-in instead, unless that is a call.
 */
void lead_ins_plan(struct question *question, bool for_tally, traced_site_vec *sites);

/*
 * Takes in a hit. Returns false if it is not to be shown, and otherwise clears `unsure` if its
 * line did run. While records are being lost, a hit is kept as unsure rather than dropped.
 */
bool lead_ins_check(struct lead_ins *lead_ins, struct hit *hit, bool losing, struct arena *arena);

#endif
