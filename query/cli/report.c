/* The one place that prints answers, warnings and errors, and knows the exit statuses. */
#include <inttypes.h>
#include <unistd.h>

#include "query/cli/session.h"
#include "query/output/json.h"
#include "query/syntax/lookalikes.h"
#include "schema/base/text.h"

/* Scripts rely on these statuses. */
static int status_of(enum error_code code)
{
	switch (code) {
	case ERROR_USAGE:
	case ERROR_SYNTAX:
		return STATUS_USAGE;
	case ERROR_NO_INDEX:
	case ERROR_BAD_INDEX:
	case ERROR_WRONG_KERNEL:
		return STATUS_BAD_INDEX;
	case ERROR_KERNEL:
		return STATUS_KERNEL;
	default:
		return STATUS_FAILED;
	}
}

/* A filter on the JSON may drop the object, so standard error gets the text in any case. */
static void say(const struct session *session, const char *kind, const char *label,
		const char *code, const char *message)
{
	const struct subject *subject = session->subject;

	/* Both streams may go to one file, where the earlier answers must come first. */
	fflush(stdout);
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
		vec_each (note, &question->diagnostics.notes)
			say(session, "note", "", NULL, *note);
	if (!session->options->quiet)
		vec_each (warning, &question->diagnostics.warnings)
			say(session, "warning", "warning: ", NULL, *warning);
	question->diagnostics.notes = question->diagnostics.warnings = (string_vec){ 0 };
}

/*
 * Text that was pasted from a document may only look right. A word that names a file is right
 * whatever it has. Gives NULL if no input is suspect.
 */
static const char *advice_on_input(const struct session *session)
{
	const char *advice = session->subject ? lookalike_advice(session->subject->text) : NULL;

	for (char *const *word = session->options->argv; !advice && *word && !text_is(*word, "--");
	     word++)
		if (access(*word, F_OK) != 0)
			advice = lookalike_advice(*word);
	return advice;
}

int report_error(const struct session *session, const struct error *error)
{
	bool is_of_input = status_of(error->code) == STATUS_USAGE ||
			   error->code == ERROR_NOT_FOUND || error->code == ERROR_UNAVAILABLE;
	const char *advice = is_of_input ? advice_on_input(session) : NULL;
	char message[sizeof(error->message) + 128];

	if (!advice && error->code == ERROR_USAGE)
		advice = "see probedex --help";
	snprintf(message, sizeof(message), "%s%s%s", error->message, advice ? "; " : "",
		 advice ? advice : "");
	say(session, "error", "", error_code_name(error->code), message);
	return status_of(error->code);
}

static bool cannot_write(struct session *session)
{
	return fail(session->question.error, ERROR_OUTPUT, "cannot write the output: %m");
}

bool session_conclude(struct session *session, bool ok)
{
	struct bytes text = memory_stream_take(&session->answer);

	/* What was found in a damaged index means nothing, its warnings included. */
	if (!question_intact(&session->question))
		return false;
	session_report(session);
	return ok && (fwrite(text.at, 1, text.size, stdout) == text.size || cannot_write(session));
}

bool session_flush(struct session *session)
{
	return (fflush(stdout) == 0 && !ferror(stdout)) || cannot_write(session);
}

bool session_stream(struct session *session)
{
	enum { MOST_HELD = 256 << 10 };

	return ftell(session->out) < MOST_HELD ||
	       (session_conclude(session, true) && session_flush(session));
}
