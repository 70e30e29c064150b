/* probedex: runs one command, and is the one place that turns its outcome into an exit status. */
#include "query/cli/commands.h"

struct program {
	struct session session;
	bool worked;
};

static void run(void *context)
{
	struct program *program = context;

	program->worked = command_run(&program->session);
}

static int conclude(struct session *session, bool worked)
{
	if (session_conclude(session, worked) && session_flush(session))
		return session->status;

	/* A command that has set a status has also reported a damaged index, if it met one. */
	if (worked && session->status)
		return session->status;

	int status = report_error(session, session->question.error);

	return session->status ? session->status : status;
}

int main(int argc, char **argv)
{
	struct program program = { .worked = false };
	struct options options;
	struct error error;
	struct arena arena;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	store_configure();

	/* print_line() writes a line in pieces. */
	setlinebuf(stderr);

	bool parsed = options_parse(argc, argv, &arena, &options, &error);

	session_begin(&program.session, &options);
	DEFER(session_end, &program.session);

	if (!parsed)
		return report_error(&program.session, &error);
	rescue_run(run, &program, program.session.question.error);
	return conclude(&program.session, program.worked);
}
