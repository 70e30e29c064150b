#include "query/cli/session.h"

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

static bool build_index(const char *path, const void *options, struct question *question)
{
	return program_index(path, ((const struct options *)options)->quiet, question->arena,
			     question->error);
}

bool session_open(struct session *session)
{
	const struct options *options = session->options;
	struct discovery discovery = { &session->kernel, options->indexes, options->vmlinux,
				       build_index,	 options,	   { 0 } };

	return indexes_discover(&session->indexes, &discovery, &session->question) &&
	       (!is_traced(&session->question) ||
		backend_choose(&session->kernel, options->trace.engine, &session->question));
}
