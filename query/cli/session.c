#include "query/cli/session.h"

#include <signal.h>

#include "query/cli/programs.h"
#include "query/kernel/discovery.h"
#include "schema/system.h"

void session_begin(struct session *session, const struct options *options)
{
	*session = (struct session){ .options = options, .kernel.root = system_root() };
	indexes_init(&session->indexes);
	question_begin(&session->question, &session->indexes, &options->question);
}

void session_end(struct session *session)
{
	question_end(&session->question);
	indexes_free(&session->indexes);
}

struct attempt {
	struct session *session;
	bool (*work)(struct session *session);
	bool ok;
};

static void run_attempt(void *context)
{
	struct attempt *attempt = context;

	attempt->ok = attempt->work(attempt->session);
}

bool session_rescue(struct session *session, bool (*work)(struct session *session))
{
	struct attempt attempt = { session, work, false };

	return rescue_run(run_attempt, &attempt, session->question.error) && attempt.ok;
}

static bool build_index(const char *path, const void *options, struct question *question)
{
	return program_index(path, ((const struct options *)options)->quiet, question->arena,
			     question->error);
}

static bool prepare_tracing(struct session *session)
{
	struct inheritance *inheritance = &session->inheritance;
	struct sigaction children;

	getrlimit(RLIMIT_NOFILE, &inheritance->files);
	getrlimit(RLIMIT_MEMLOCK, &inheritance->locked_memory);
	sigaction(SIGCHLD, NULL, &children);
	inheritance->ignores_children = children.sa_handler == SIG_IGN;
	session->kernel.clock_offset = kernel_clock_offset(session->question.arena);
	return backend_choose(&session->kernel, session->options->trace.engine, &session->question);
}

bool session_open(struct session *session)
{
	const struct options *options = session->options;
	struct discovery discovery = { &session->kernel, options->indexes, options->vmlinux,
				       build_index,	 options,	   { 0 } };

	return indexes_discover(&session->indexes, &discovery, &session->question) &&
	       (!is_traced(&session->question) || prepare_tracing(session));
}
