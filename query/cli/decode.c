/* --decode: a filter that explains the kernel's reports in a log. */
#include <fcntl.h>
#include <unistd.h>

#include "query/cli/commands.h"
#include "query/output/reports.h"

struct filter {
	struct session *session;
	struct log log;
	struct log_decoder decoder;
	int status;
};

/* A damaged index is told of once, and the log still passes through. */
static void take_line(void *context, const struct log_line *line)
{
	struct filter *filter = context;
	struct question *question = &filter->session->question;
	struct finding finding;

	decoder_add(&filter->decoder, line, &finding);
	if (!question_intact(question)) {
		if (!filter->status)
			filter->status = report_error(filter->session, question->error);
	} else if (filter->log.copy && finding_has_text(&finding)) {
		log_start_line(&filter->log);
		finding_print(stdout, &finding, question->arena);
	}
	if (question->remarks.warnings.count && !filter->status) {
		fflush(stdout);
		session_report(filter->session);
	}
	question_clear(question);
	indexes_trim(question->indexes);
}

static void take_pause(void *context)
{
	decoder_flush(&((struct filter *)context)->decoder);
}

static void take_report(void *context, struct report *report)
{
	if (((struct filter *)context)->session->options->json)
		report_print_object(stdout, report);
}

static bool decode_file(struct filter *filter, const char *path)
{
	struct error *error = filter->session->question.error;
	int file = text_is(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	bool ok = (file >= 0 && log_read(&filter->log, file)) ||
		  fail(error, ERROR_INPUT, "cannot read %s: %m", path);

	if (file >= 0)
		close(file);
	decoder_flush(&filter->decoder);
	return ok && ((fflush(stdout) == 0 && !ferror(stdout)) ||
		      fail(error, ERROR_OUTPUT, "cannot write the output: %m"));
}

const bool links_decoding = true;

int command_decode(struct session *session)
{
	const struct options *options = session->options;
	CLEANUP(kernels_free) struct kernels kernels;
	CLEANUP(arena_free) struct arena arena;

	arena_init(&arena);
	kernels_init(&kernels, &session->kernel, &session->indexes,
		     options->indexes.count || options->vmlinux);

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

	bool ok = decode_file(filter, options->subjects.count ? options->subjects.at->text : "-");

	session->question.indexes = &session->indexes;
	return ok ? filter->status : report_error(session, session->question.error);
}
