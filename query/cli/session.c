#include "query/cli/session.h"

#include "query/cli/programs.h"
#include "query/discovery/discovery.h"
#include "schema/system.h"

void session_begin(struct session *session, const struct options *options)
{
	*session = (struct session){ .options = options, .kernel.root = system_root() };
	indexes_init(&session->indexes);
	question_begin(&session->question, &session->indexes, &options->question);
	memory_stream_open(&session->answer);
	session->out = session->answer.out;
}

void session_end(struct session *session)
{
	memory_stream_close(&session->answer);
	question_end(&session->question);
	indexes_free(&session->indexes);
}

bool session_open(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	struct discovery discovery = { .kernel = &session->kernel,
				       .paths = options->indexes,
				       .vmlinux = options->vmlinux,
				       .release = options->release,
				       .build_id = options->build_id,
				       .is_wary = options->command == COMMAND_EXPORT,
				       .build = program_index,
				       .context = options };

	/* Completion must not wait for the network, and a log says itself which kernel it is of. */
	if (options->command != COMMAND_COMPLETE &&
	    (options->command != COMMAND_DECODE || options->release || options->build_id))
		discovery.fetcher = (struct fetcher){ program_fetch, options };
	discovery.wants_modules = options->command == COMMAND_FETCH;
	if (!indexes_discover(&session->indexes, &discovery, question))
		return false;
	if (!options->traces)
		return true;
	session->kernel.clock_offset = kernel_clock_offset(question->arena);
	return backend_choose(&session->kernel, options->trace.engine, question);
}

const struct name_filter *session_name_filter(struct session *session, const char *by_default)
{
	const struct options *options = session->options;
	struct arena *arena = session->question.arena;
	struct error *error = session->question.error;

	if (!options->subjects.count)
		return name_filter_parse(options->filter ? options->filter : by_default, arena,
					 error);

	const struct name_filter *first =
		name_filter_parse(options->subjects.at->text, arena, error);

	if (!first || !options->filter)
		return first;
	return name_filter_and(first, name_filter_parse(options->filter, arena, error), arena);
}
