/* probedex: runs one command, and is the one place that turns its outcome into an exit status. */
#include "query/commands/commands.h"

static bool run(struct session *session)
{
	static bool (*const commands[])(struct session *) = {
		[COMMAND_ADD] = command_add,	   [COMMAND_DEFINITION] = command_definition,
		[COMMAND_DELETE] = command_delete, [COMMAND_LIST] = command_list,
		[COMMAND_VARS] = command_vars,	   [COMMAND_LINES] = command_lines,
		[COMMAND_FUNCS] = command_funcs,   [COMMAND_ADDR] = command_addr,
		[COMMAND_INFO] = command_info,	   [COMMAND_CHECK] = command_check,
	};
	enum command command = session->options->command;

	if (command == COMMAND_HELP || command == COMMAND_VERSION)
		return fputs(command == COMMAND_HELP ? options_help
						     : "probedex " PROBEDEX_VERSION "\n",
			     session->out) >= 0;

	bool ok = commands[command](session);

	/* What was found in a damaged index means nothing, its warnings included. */
	if (!query_intact(&session->query))
		return false;
	session_report(session, "");
	return ok;
}

/* The answer is held back until it is known to be whole. */
static int answer(struct session *session)
{
	struct error *error = session->query.error;
	char *text = NULL;
	size_t size = 0;

	session->out = open_memstream(&text, &size);
	if (!session->out)
		abort();

	bool ok = run(session);

	if (fclose(session->out) != 0)
		abort();
	if (ok && (fwrite(text, 1, size, stdout) != size || fflush(stdout) != 0))
		ok = fail(error, ERROR_OUTPUT, "cannot write the output: %m");
	free(text);
	return ok ? 0 : report_error(error, "");
}

int main(int argc, char **argv)
{
	CLEANUP(arena_free) struct arena arena;
	const char *root = secure_getenv("PROBEDEX_SYSROOT");
	struct options options;
	struct error error;
	CLEANUP(session_close)
	struct session session = {
		.options = &options,
		.kernel.root = root ? root : "",
		.query = { .arena = &arena,
			   .options = &options.query,
			   .error = &error,
			   .is_loaded = kernel_has_loaded,
			   .kernel = &session.kernel },
	};

	arena_init_large(&arena);

	store_configure();

	/* print_line() writes a line in pieces. */
	setlinebuf(stderr);
	if (!options_parse(argc, argv, &arena, &options, &error))
		return report_error(&error, "");

	/* Deleting needs no index, and must work when the index does not. */
	if (options.command != COMMAND_DELETE && options.command < COMMAND_HELP &&
	    !session_open(&session))
		return report_error(&error, "");
	return options.command == COMMAND_BATCH ? command_batch(&session) : answer(&session);
}
