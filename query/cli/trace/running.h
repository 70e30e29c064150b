/* What the commands that trace share: a run's messages, and its exit status. */
#ifndef QUERY_CLI_TRACE_RUNNING_H
#define QUERY_CLI_TRACE_RUNNING_H

#include "query/cli/session.h"
#include "query/trace/run.h"

/* Call this before any trace is planned. Sinks print to the session's `out`. */
struct runner session_runner(struct session *session);

/* Plans a trace and runs it, or with -n prints its plan. */
bool session_trace(struct session *session, struct runner *runner, struct trace *trace,
		   event_vec *events, const struct sink *sink);

/* Gives the session the exit status of a run's program, and returns `ok`, the run's result. */
bool session_take_outcome(struct session *session, bool ok, const struct run_outcome *outcome);

#endif
