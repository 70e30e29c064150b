/* The one loop of every trace: it starts the trace, hands on the hits, and sums up at the end. */
#ifndef QUERY_TRACE_RUN_H
#define QUERY_TRACE_RUN_H

#include "query/trace/child.h"
#include "query/trace/trace.h"
#include "schema/base/stream.h"

/* What is counted at the end of a trace. */
struct summary {
	uint64_t hits;
	const char *unit; /* what is counted, in the singular */
	struct losses losses;
	const struct tally_counts *tally; /* or NULL */
};

/* Where the hits go. All its functions but `take` may be NULL. */
struct sink {
	void *context;

	/* The probes are armed for these processes, and a program has not begun yet. */
	bool (*begin)(void *context, const u64_vec *pids);

	/* Gives how many hits this one counts as, for --count and the summary. */
	unsigned (*take)(void *context, const struct hit *hit, struct arena *scratch);

	/* All hits up to that time have been taken. */
	void (*pause)(void *context, uint64_t time, struct arena *scratch);
	void (*end)(void *context, struct summary *summary, struct arena *scratch);

	/* Hits just after --duration are given too, as the kernel counts others with them. */
	bool takes_all;
};

/* What all the runs of one command share. */
struct runner {
	struct memory_stream *output; /* goes to standard output as the trace runs */
	const char *output_path; /* replaces standard output when the first trace starts; or NULL */
	struct inheritance inheritance; /* from before any trace was planned */

	/* These print that the probes are armed, the question's warnings, and the summary. */
	void (*tell_start)(void *context);
	void (*tell_warnings)(void *context);
	void (*tell_summary)(void *context, const struct summary *summary);
	void *context;

	int original_output; /* standard output as it was before that file took its place, or 0 */
};

enum program_end {
	PROGRAM_NONE,
	PROGRAM_NEVER_BEGAN, /* a signal or a failure came first */
	PROGRAM_NOT_FOUND,
	PROGRAM_NOT_EXECUTABLE,
	PROGRAM_CUT_SHORT, /* by --count or --duration */
	PROGRAM_ENDED,
};

struct run_outcome {
	int interrupt; /* the signal that ended the trace, or 0 */
	enum program_end program;
	int status; /* of a program that has ended, as waitpid() gives it */
};

/* Runs a planned trace, and waits for its program. There is an outcome after a failure too. */
bool trace_run(struct runner *runner, struct trace *trace, const struct trace_extent *extent,
	       const struct sink *sink, struct run_outcome *outcome);

#endif
