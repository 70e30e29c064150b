/* The live commands, in the program that is linked without them so that a lookup loads less. */
#include "query/cli/commands.h"
#include "query/cli/programs.h"

const bool links_tracing = false;

/* It returns only if it fails. */
static bool hand_over(struct session *session)
{
#ifdef PROBEDEX_NO_TRACE
	error_set(session->question.error, ERROR_UNSUPPORTED,
		  "this probedex was built with TRACE=0, and has no --trace; add the probe with -a "
		  "and record it with perf or tracefs, or build again without TRACE=0");
#else
	program_become("probedex-trace", session->options->argv, &session->question);
#endif
	return false;
}

int command_trace(struct session *session)
{
	hand_over(session);
	return report_error(session, session->question.error);
}

int command_step(struct session *session)
{
	return command_trace(session);
}

int command_why(struct session *session)
{
	return command_trace(session);
}

bool command_print(struct session *session)
{
	return hand_over(session);
}
