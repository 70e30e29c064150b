/* --decode: a filter that explains the kernel's reports in a log. */
#include <fcntl.h>
#include <unistd.h>

#include "query/cli/commands.h"
#include "query/cli/programs.h"
#include "query/output/oops/reports.h"

struct filter {
	struct session *session;
	struct log log;
	struct log_decoder decoder;
};

static void end_question(struct filter *filter)
{
	struct question *question = &filter->session->question;

	if (question->diagnostics.warnings.count && !filter->session->status) {
		fflush(stdout);
		session_report(filter->session);
	}
	question_clear(question);
	indexes_trim(question->indexes);
}

/* A damaged index is reported once, and the log still passes through. */
static void take_line(void *context, const struct log_line *line)
{
	struct filter *filter = context;
	struct session *session = filter->session;
	struct finding finding;

	decoder_add(&filter->decoder, line, &finding);

	bool intact = question_intact(&session->question);

	if (!intact && !session->status)
		session->status = report_error(session, session->question.error);
	if (intact && filter->log.copy) {
		finding_print(session->out, &finding, session->options->verbose,
			      session->question.arena);
		log_insert(&filter->log, memory_stream_take(&session->answer));
	}
	end_question(filter);
}

static void take_pause(void *context)
{
	struct filter *filter = context;

	decoder_flush(&filter->decoder);
	end_question(filter);
}

static void take_report(void *context, struct report *report)
{
	if (((struct filter *)context)->session->options->json)
		report_print_object(stdout, report);
}

static bool decode_file(struct filter *filter, const char *path)
{
	struct question *question = &filter->session->question;
	bool is_stdin = text_is(path, "-");
	int file = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return fail(question->error, ERROR_INPUT, "cannot read %s: %m", path);

	/* Decoding the last reports may overwrite the question's error. */
	struct error error;
	bool ok = log_read(&filter->log, file, is_stdin ? "the standard input" : path, &error);

	if (!is_stdin)
		close(file);
	take_pause(filter);
	return session_flush(filter->session) &&
	       (ok || fail(question->error, error.code, "%s", error.message));
}

static void restore_indexes(struct session *session)
{
	session->question.indexes = &session->indexes;
}

bool command_decode(struct session *session)
{
	const struct options *options = session->options;
	struct kernels kernels;
	struct filter filter = { .session = session,
				 .log = { .copy = options->json ? NULL : stdout,
					  .take = take_line,
					  .pause = take_pause,
					  .context = &filter },
				 .decoder = { .question = &session->question,
					      .kernels = &kernels,
					      .done = take_report,
					      .context = &filter } };

	kernels_init(&kernels, &session->kernel, &session->indexes,
		     options->indexes.count || options->vmlinux || options->release ||
			     options->build_id);
	kernels.fetcher = (struct fetcher){ program_fetch, options };
	DEFER(kernels_free, &kernels);

	/* The decoder points the question at each kernel's indexes, which end here. */
	DEFER(restore_indexes, session);

	session_report(session);

	bool ok = decode_file(&filter, options->subjects.count ? options->subjects.at->text : "-");

	if (ok && kernels.has_refused_file)
		session->status = STATUS_BAD_INDEX;
	return ok;
}
