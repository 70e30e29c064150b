/* The one place that lets out answers, warnings and errors, and knows the exit statuses. */
#include <inttypes.h>

#include "query/cli/session.h"
#include "query/output/json.h"
#include "query/syntax/lookalikes.h"
#include "schema/base/text.h"

/* Scripts rely on both. */
static const struct {
	const char *name;
	int status;
} codes[] = {
	[ERROR_USAGE] = { "usage", 2 },
	[ERROR_SYNTAX] = { "syntax", 2 },
	[ERROR_NOT_FOUND] = { "not_found", 1 },
	[ERROR_AMBIGUOUS] = { "ambiguous", 1 },
	[ERROR_UNAVAILABLE] = { "unavailable", 1 },
	[ERROR_UNPROBEABLE] = { "unprobeable", 1 },
	[ERROR_LIMIT] = { "limit", 1 },
	[ERROR_EXISTS] = { "exists", 1 },
	[ERROR_UNSUPPORTED] = { "unsupported", 1 },
	[ERROR_INPUT] = { "input", 1 },
	[ERROR_OUTPUT] = { "output", 1 },
	[ERROR_NO_INDEX] = { "no_index", 3 },
	[ERROR_BAD_INDEX] = { "bad_index", 3 },
	[ERROR_WRONG_KERNEL] = { "wrong_kernel", 3 },
	[ERROR_KERNEL] = { "kernel", 4 },
};

/* A filter on the JSON may drop the object, so standard error gets the text in any case. */
static void say(const struct session *session, const char *kind, const char *code,
		const char *message)
{
	const struct subject *subject = session->subject;
	const char *label = text_is(kind, "warning") ? "warning: " : "";

	if (subject && subject->file)
		print_line(stderr, "probedex: %s:%" PRIu64 ": %s%s", subject->file, subject->line,
			   label, message);
	else
		print_line(stderr, "probedex: %s%s", label, message);
	if (!session->options->json)
		return;

	json_object *object = json_begin(kind);

	if (code)
		json_put_text(object, "code", code);
	json_put_text(object, "message", message);
	if (subject && subject->file)
		json_put_number(object, "input_line", subject->line);
	json_print(stdout, object);
}

void session_report(struct session *session)
{
	struct question *question = &session->question;

	if (session->options->verbose)
		vec_each (note, &question->remarks.notes)
			say(session, "note", NULL, *note);
	if (!session->options->quiet)
		vec_each (warning, &question->remarks.warnings)
			say(session, "warning", NULL, *warning);
	question->remarks.notes = question->remarks.warnings = (string_vec){ 0 };
}

int report_error(const struct session *session, const struct error *error)
{
	const char *advice = lookalike_advice(error->message);
	char message[sizeof(error->message) + 128];

	snprintf(message, sizeof(message), "%s%s%s", error->message,
		 advice || error->code == ERROR_USAGE ? "; " : "",
		 advice			      ? advice
		 : error->code == ERROR_USAGE ? "see probedex --help"
					      : "");
	say(session, "error", codes[error->code].name, message);
	return codes[error->code].status;
}

void answer_begin(struct answer *answer)
{
	*answer = (struct answer){ 0 };
	answer->out = open_memstream(&answer->text, &answer->size);
	if (!answer->out)
		abort();
}

void answer_drop(struct answer *answer)
{
	fclose(answer->out);
	free(answer->text);
}

bool session_conclude(struct session *session, bool ok, struct answer *answer)
{
	/* What was found in a damaged index means nothing, its warnings included. */
	if (!question_intact(&session->question))
		return false;
	session_report(session);
	if (fflush(answer->out) != 0)
		abort();
	return ok && ((fwrite(answer->text, 1, answer->size, stdout) == answer->size &&
		       fflush(stdout) == 0) ||
		      fail(session->question.error, ERROR_OUTPUT, "cannot write the output: %m"));
}

bool session_stream(struct session *session)
{
	enum { MOST_HELD = 256 << 10 };

	if (ftell(session->out) < MOST_HELD)
		return true;

	bool ok = session_conclude(session, true, session->answer);

	if (fseek(session->out, 0, SEEK_SET) != 0)
		abort();
	return ok;
}
