/* The one loop of every trace: it starts the trace, hands on its hits until something ends it, and
 * sums it up. */
#ifndef QUERY_CLI_TRACE_RUN_H
#define QUERY_CLI_TRACE_RUN_H

#include "query/cli/session.h"
#include "query/output/hits.h"

/* Where the hits go. Its functions print to `out`; all but `take` may be NULL. */
struct sink {
	void *context;
	void (*begin)(void *context, FILE *out);

	/* Gives how many hits this one counts as, for --count and the summary. */
	unsigned (*take)(void *context, FILE *out, const struct hit *hit, struct arena *scratch);

	/* All hits up to that time have been taken. */
	void (*pause)(void *context, FILE *out, uint64_t time, struct arena *scratch);

	void (*end)(void *context, FILE *out, struct summary *summary, struct arena *scratch);
	bool silent;	/* the summary is printed only if hits are lacking */
	bool takes_all; /* also those just after the end of --duration, which others are counted
			   with */
};

/* Names the events, and plans their trace. */
bool trace_prepare(struct session *session, struct trace *trace, event_vec *events);

struct trace_outcome {
	int status;	  /* to exit with */
	bool failed;	  /* and the error has been reported */
	bool interrupted; /* by a signal */
};

/* Runs a trace that is prepared, or with -n prints its plan. */
struct trace_outcome trace_run(struct session *session, struct trace *trace,
			       const struct trace_extent *extent, const struct sink *sink);

/*
 * Reports the warnings and the error of a trace that could not be prepared. Gives the exit status.
 */
int trace_refuse(struct session *session);

#endif
