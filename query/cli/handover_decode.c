/* --decode, in the programs that are linked without it so that they do not load Capstone. */
#include "query/cli/commands.h"
#include "query/cli/programs.h"

const bool links_decoding = false;

int command_decode(struct session *session)
{
	program_become("probedex-decode", session->options->argv, &session->question);
	return report_error(session, session->question.error);
}
