/*
 * --why: the search for where an error began. It takes up to three runs of the program, or three
 * failures of a running process:
 *
 *  1. Reports show what fails, and a survey lists the functions that the chosen failure ran.
 *  2. Probes on the returns of those give the calls within which the error was returned.
 *  3. Probes on the lines of the few functions that can have made it give their paths.
 *
 * If the program may be run only once, one link on the returns of all functions does the first two
 * together. Further runs are for the workers of io_uring, and for notrace functions.
 */
#ifndef QUERY_EXPLAIN_SEARCH_H
#define QUERY_EXPLAIN_SEARCH_H

#include "query/explain/answer.h"
#include "query/trace/run.h"

/* What one more run would have been for. */
enum search_rest { SEARCH_COMPLETE, SEARCH_WOULD_FOLLOW_ERROR, SEARCH_WOULD_FIND_LINE };

/* It must not be moved. */
struct search {
	struct question *question;
	const struct kernel *kernel;
	struct runner *runner;
	const struct trace_options *options;
	struct trace_extent extent;
	const char *from; /* the function whose failures count, or NULL for system calls */
	uint64_t reruns;  /* how often the program may be run again */
	int error;	  /* that is asked about, or 0 for any */

	/* Leave the rest zero. */
	struct answer answer;
	enum search_rest rest;
	struct run_outcome outcome; /* the first run's, or a failed or interrupted one's */

	unsigned runs;
	uint64_t deadline;    /* of the search in a running process; or 0 */
	uint64_t memory_held; /* bytes of the kernel's that the runs so far may have left */
	bool interrupted;
	struct position
		top; /* `from`, or the entry of the chosen system call; or without a symbol */
	VEC(struct failure *) failures; /* that the answer points into */
	struct probed_returns probed;	/* in the run that gave: */
	const struct failure *traced;	/* the failure that has its returns; or NULL */
	bool returns_have_gaps;
	position_vec call_sites; /* see struct origin_search */
	struct bodies bodies;
	struct stepping stepping;
};

/* Free the search after a failure too. */
bool search_run(struct search *search);
void search_free(struct search *search);

#endif
