/* Answering each line of a file as soon as it is read, as --batch does with -D. */
#include "query/cli/commands.h"
#include "query/output/json.h"
#include "query/syntax/script.h"

static void print_done(uint64_t line, bool ok)
{
	json_object *object = json_begin("done");

	json_put_number(object, "input_line", line);
	json_put_bool(object, "ok", ok);
	json_print(stdout, object);
}

/* Reports an error after which the batch goes on. Gives false if nothing more can be printed. */
static bool go_on_after_error(struct session *session)
{
	if (session->question.error->code == ERROR_OUTPUT)
		return false;

	/* A line that does not parse is bad input here, not bad usage. */
	if (report_error(session, session->question.error) == STATUS_BAD_INDEX)
		session->status = STATUS_BAD_INDEX;
	else if (!session->status)
		session->status = STATUS_FAILED;
	return true;
}

static bool answer_line(struct session *session, const struct script *script,
			bool (*answer)(struct session *session, void *context), void *context)
{
	struct subject subject = { .text = script->text,
				   .file = script->name,
				   .line = script->line };

	session->subject = &subject;

	bool ok = session_conclude(session, answer(session, context));
	bool goes_on = ok || go_on_after_error(session);

	session->subject = NULL;
	if (session->options->json)
		print_done(script->line, ok);
	return goes_on;
}

static void forget_line(struct session *session)
{
	session->subject = NULL;
}

bool session_answer_lines(struct session *session, const char *path,
			  bool (*answer)(struct session *session, void *context), void *context)
{
	struct question *question = &session->question;
	struct script script = { 0 };
	DEFER(script_close, &script);
	DEFER(forget_line, session);

	if (!script_open(&script, path, stdout, question->error))
		return false;
	while (session->status != STATUS_BAD_INDEX && script_next(&script) && !ferror(stdout)) {
		if (!answer_line(session, &script, answer, context))
			return false;
		question_clear(question);
		indexes_trim(question->indexes);
	}
	return session_flush(session) && script_ok(&script, question->error);
}

static bool print_events(struct session *session, void *unused)
{
	event_vec events = { 0 };

	(void)unused;
	return session_define(session, session->subject, &events) &&
	       session_print_events(session, &events);
}

bool command_batch(struct session *session)
{
	session_report(session);
	vec_each (subject, &session->options->subjects)
		if (!session_answer_lines(session, subject->text, print_events, NULL) &&
		    !go_on_after_error(session))
			return false;
	return true;
}
