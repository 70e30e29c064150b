/* probedex: runs one command, and is the one place that turns its outcome into an exit status. */
#include "query/cli/commands.h"
#include "schema/base/text.h"

static bool command_help(struct session *session)
{
	return fputs(options_help, session->out) >= 0;
}

static bool command_version(struct session *session)
{
	return fputs("probedex " PROBEDEX_VERSION "\n", session->out) >= 0;
}

static int answer(struct session *session)
{
	static bool (*const commands[])(struct session *) = {
		[COMMAND_ADD] = command_add,	     [COMMAND_DEFINITION] = command_definition,
		[COMMAND_DELETE] = command_delete,   [COMMAND_LIST] = command_list,
		[COMMAND_VARS] = command_vars,	     [COMMAND_LINES] = command_lines,
		[COMMAND_FUNCS] = command_funcs,     [COMMAND_ADDR] = command_addr,
		[COMMAND_INFO] = command_info,	     [COMMAND_CHECK] = command_check,
		[COMMAND_SQL] = command_sql,	     [COMMAND_COMPLETE] = command_complete,
		[COMMAND_PRINT] = command_print,     [COMMAND_HELP] = command_help,
		[COMMAND_VERSION] = command_version, [COMMAND_TYPE] = command_type,
		[COMMAND_CALLERS] = command_calls,   [COMMAND_CALLEES] = command_calls,
	};
	CLEANUP(answer_drop) struct answer held;

	answer_begin(&held);
	session->answer = &held;
	session->out = held.out;
	return session_conclude(session,
				session_rescue(session, commands[session->options->command]),
				&held) &&
			       session_flush(session)
		       ? 0
		       : report_error(session, session->question.error);
}

static bool opens_index(enum command command)
{
	if (command == COMMAND_TRACE || command == COMMAND_STEP || command == COMMAND_WHY)
		return links_tracing;
	if (command == COMMAND_DECODE)
		return links_decoding;

	/* Deleting needs no index, and must work when the index does not. */
	return command != COMMAND_DELETE && command < COMMAND_HELP;
}

static int run(struct session *session)
{
	enum command command = session->options->command;

	if (opens_index(command) && !session_rescue(session, session_open)) {
		session_report(session);
		return report_error(session, session->question.error);
	}
	if (command == COMMAND_TRACE)
		return command_trace(session);
	if (command == COMMAND_DECODE)
		return command_decode(session);
	if (command == COMMAND_ADDR && text_is(session->options->subjects.at->text, "-"))
		return command_addr_lines(session);
	if (command == COMMAND_STEP || command == COMMAND_WHY)
		return (command == COMMAND_STEP ? command_step : command_why)(session);
	return command == COMMAND_BATCH ? command_batch(session) : answer(session);
}

int main(int argc, char **argv)
{
	CLEANUP(arena_free) struct arena arena;
	struct options options;
	struct error error;

	arena_init(&arena);
	store_configure();

	/* print_line() writes a line in pieces. */
	setlinebuf(stderr);

	bool parsed = options_parse(argc, argv, &arena, &options, &error);
	CLEANUP(session_end) struct session session;

	session_begin(&session, &options);
	return parsed ? run(&session) : report_error(&session, &error);
}
