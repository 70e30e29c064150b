/*
 * --why: the search for where an error began. One trace of the returns of all functions gives the
 * error's trail, and another goes on into notrace code. A kernel that cannot probe so many
 * functions needs more: one to find the system call, and some that each go further in. The runs
 * that are left then find the line that decided.
 */
#ifndef QUERY_EXPLAIN_SEARCH_H
#define QUERY_EXPLAIN_SEARCH_H

#include "query/explain/steps.h"
#include "query/explain/trail.h"
#include "query/trace/run.h"

/* Each is called when its finding is complete, and what it gets lasts only for that call. */
struct search_findings {
	/* This is called if no run is left to follow the failure. */
	void (*system_call)(void *context, const char *symbol, int error, struct arena *scratch);
	void (*trails)(void *context, const struct trails *trails, struct arena *scratch);

	/* The steps of a call that failed. A later one takes the place of an earlier one. */
	void (*decision)(void *context, const struct stepped_call *call, int error,
			 struct arena *scratch);
	void *context;
};

/* What one more run would have been for. */
enum search_rest { SEARCH_COMPLETE, SEARCH_WOULD_FOLLOW_ERROR, SEARCH_WOULD_FIND_LINE };

struct search {
	struct question *question;
	const struct kernel *kernel;
	struct runner *runner;
	const struct trace_options *options;
	struct trace_extent extent;
	const char *from; /* the function whose failures count, or NULL for system calls */
	uint64_t reruns;  /* how often the program may be run again */
	struct search_findings findings;
	int error; /* that is asked about, or 0 for any; afterwards the one that was found, or 0 */

	/* Leave the rest zero. */
	struct run_outcome outcome; /* the first run's, or a failed or interrupted one's */
	enum search_rest rest;
	unsigned runs;
	uint64_t memory_held; /* bytes of the kernel's that the runs so far may have left */
	bool interrupted;
	struct position origin;
	struct position caller; /* the last function of the trail that takes a return probe */
};

bool search_run(struct search *search);

#endif
