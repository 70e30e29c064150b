/* --decode: a filter that explains the kernel's reports in a log. */
#include <fcntl.h>
#include <unistd.h>

#include "query/cli/commands.h"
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

/* A damaged index is told of once, and the log still passes through. */
static void take_line(void *context, const struct log_line *line)
{
	struct filter *filter = context;
	struct question *question = &filter->session->question;
	bool with_doubtful = filter->session->options->verbose;
	struct finding finding;

	decoder_add(&filter->decoder, line, &finding);
	if (!question_intact(question)) {
		if (!filter->session->status)
			filter->session->status = report_error(filter->session, question->error);
	} else if (filter->log.copy && finding_has_text(&finding, with_doubtful)) {
		log_start_line(&filter->log);
		finding_print(stdout, &finding, with_doubtful, question->arena);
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

static bool decode_file(struct filter *filter, const char *path, struct error *error)
{
	bool is_stdin = text_is(path, "-");
	int file = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return fail(error, ERROR_INPUT, "cannot read %s: %m", path);

	bool ok = log_read(&filter->log, file, is_stdin ? "the standard input" : path, error);

	if (!is_stdin)
		close(file);
	take_pause(filter);
	if (fflush(stdout) != 0 || ferror(stdout))
		return fail(error, ERROR_OUTPUT, "cannot write the output: %m");
	return ok;
}

static void restore_indexes(struct session *session)
{
	session->question.indexes = &session->indexes;
}

bool command_decode(struct session *session)
{
	const struct options *options = session->options;
	struct kernels kernels;
	struct arena arena;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	kernels_init(&kernels, &session->kernel, &session->indexes,
		     options->indexes.count || options->vmlinux);
	DEFER(kernels_free, &kernels);

	struct filter *filter = arena_new(&arena, struct filter);

	filter->session = session;
	filter->log.copy = options->json ? NULL : stdout;
	filter->log.take = take_line;
	filter->log.pause = take_pause;
	filter->log.context = filter->decoder.context = filter;
	filter->decoder.question = &session->question;
	filter->decoder.kernels = &kernels;
	filter->decoder.done = take_report;
	session_report(session);

	/* The decoder points the question at each kernel's indexes, which end here. */
	DEFER(restore_indexes, session);

	struct error error;

	return decode_file(filter, options->subjects.count ? options->subjects.at->text : "-",
			   &error) ||
	       fail(session->question.error, error.code, "%s", error.message);
}
