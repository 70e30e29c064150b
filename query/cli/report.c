/* The one place that lets out answers, warnings and errors, and knows the exit statuses. */
#include <inttypes.h>

#include "query/cli/session.h"
#include "query/output/json.h"
#include "query/syntax/lookalikes.h"
#include "schema/base/text.h"

/* Scripts rely on these. */
static int status_of(enum error_code code)
{
	switch (code) {
	case ERROR_USAGE:
	case ERROR_SYNTAX:
		return 2;
	case ERROR_NO_INDEX:
	case ERROR_BAD_INDEX:
	case ERROR_WRONG_KERNEL:
		return 3;
	case ERROR_KERNEL:
		return 4;
	default:
		return 1;
	}
}

/* A filter on the JSON may drop the object, so standard error gets the text in any case. */
static void say(const struct session *session, const char *kind, const char *code,
		const char *message)
{
	const struct subject *subject = session->subject;
	const char *label = text_is(kind, "warning") ? "warning: " : "";

	/* The two may go to one place, where the answers before this one must come first. */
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
	say(session, "error", error_code_name(error->code), message);
	return status_of(error->code);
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

static bool cannot_write(struct session *session)
{
	return fail(session->question.error, ERROR_OUTPUT, "cannot write the output: %m");
}

bool session_conclude(struct session *session, bool ok, struct answer *answer)
{
	/* What was found in a damaged index means nothing, its warnings included. */
	bool intact = question_intact(&session->question);

	if (intact)
		session_report(session);
	if (fflush(answer->out) != 0)
		abort();
	ok = ok && intact &&
	     (fwrite(answer->text, 1, answer->size, stdout) == answer->size ||
	      cannot_write(session));
	if (fseek(answer->out, 0, SEEK_SET) != 0)
		abort();
	return ok;
}

bool session_flush(struct session *session)
{
	return (fflush(stdout) == 0 && !ferror(stdout)) || cannot_write(session);
}

bool session_stream(struct session *session)
{
	enum { MOST_HELD = 256 << 10 };

	return ftell(session->out) < MOST_HELD ||
	       (session_conclude(session, true, session->answer) && session_flush(session));
}
