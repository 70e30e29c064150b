#include "query/cli/commands.h"

#include "query/cli/programs.h"

static bool command_version(struct session *session)
{
	fputs("probedex " PROBEDEX_VERSION "\n", session->out);
	return true;
}

/* A command that ignores the index works when that is damaged. */
enum index_use { NEEDS_INDEX, TAKES_INDEX, IGNORES_INDEX };

static const struct {
	bool (*run)(struct session *session);
	const char *program; /* the one that has the command, if this one lacks it */
	enum index_use index;
} commands[COMMANDS] = {
	[COMMAND_ADD] = { .run = command_add, .index = TAKES_INDEX },
	[COMMAND_DEFINITION] = { .run = command_definition, .index = TAKES_INDEX },
	[COMMAND_BATCH] = { .run = command_batch },
	[COMMAND_TRACE] = { .run = command_trace,
			    .program = "probedex-trace",
			    .index = TAKES_INDEX },
	[COMMAND_WATCH] = { .run = command_trace, .program = "probedex-trace" },
	[COMMAND_STEP] = { .run = command_step, .program = "probedex-trace" },
	[COMMAND_WHY] = { .run = command_why, .program = "probedex-trace" },
	[COMMAND_PRINT] = { .run = command_print, .program = "probedex-trace" },
	[COMMAND_DELETE] = { .run = command_delete, .index = IGNORES_INDEX },
	[COMMAND_LIST] = { .run = command_list, .index = TAKES_INDEX },
	[COMMAND_VARS] = { .run = command_vars },
	[COMMAND_LINES] = { .run = command_lines },
	[COMMAND_FUNCS] = { .run = command_funcs },
	[COMMAND_TYPE] = { .run = command_type },
	[COMMAND_CALLERS] = { .run = command_calls },
	[COMMAND_CALLEES] = { .run = command_calls },
	[COMMAND_ADDR] = { .run = command_addr, .index = TAKES_INDEX },
	[COMMAND_DECODE] = { .run = command_decode,
			     .program = "probedex-decode",
			     .index = TAKES_INDEX },
	[COMMAND_EXPORT] = { .run = command_export, .program = "probedex-export" },
	[COMMAND_FETCH] = { .run = command_fetch },
	[COMMAND_INFO] = { .run = command_info },
	[COMMAND_CHECK] = { .run = command_check },
	[COMMAND_SQL] = { .run = command_sql },
	[COMMAND_COMPLETE] = { .run = command_complete, .index = TAKES_INDEX },
	[COMMAND_HELP] = { .run = command_help, .index = IGNORES_INDEX },
	[COMMAND_VERSION] = { .run = command_version, .index = IGNORES_INDEX },
};

bool command_run(struct session *session)
{
	enum command command = session->options->command;

	if (!commands[command].run)
		return program_become(commands[command].program, session->options->argv,
				      &session->question);
	if (commands[command].index != IGNORES_INDEX && !session_open(session))
		return false;
	if (session->options->compared.count)
		return question_has_index(&session->question) && command_compare(session);
	if (commands[command].index == NEEDS_INDEX && !question_has_index(&session->question))
		return false;
	return commands[command].run(session);
}
