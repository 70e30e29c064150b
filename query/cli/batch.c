/* Answering each line of a file as soon as it is read, as --batch does with -D. */
#include "query/cli/commands.h"
#include "query/output/json.h"
#include "query/syntax/script.h"
#include "query/tracefs/claim.h"

static void print_done(uint64_t line, bool ok)
{
	json_object *object = json_begin("done");

	json_put_number(object, "input_line", line);
	json_put_bool(object, "ok", ok);
	json_print(stdout, object);
}

/* False if no more can be printed. */
static bool answer_line(struct session *session, const struct script *script,
			bool (*answer)(struct session *session, void *context), void *context)
{
	struct error *error = session->question.error;
	struct subject subject = { .text = script->text,
				   .file = script->name,
				   .line = script->line };

	session->subject = &subject;

	bool ok = session_conclude(session, answer(session, context));
	bool can_print = ok || error->code != ERROR_OUTPUT;

	/* A line that does not parse is bad input here, not bad usage. */
	if (!ok && can_print)
		session->status = report_error(session, error) == STATUS_BAD_INDEX
					  ? STATUS_BAD_INDEX
					  : STATUS_FAILED;
	session->subject = NULL;
	if (session->options->json)
		print_done(script->line, ok);
	return can_print;
}

static void forget_line(struct session *session)
{
	session->subject = NULL;
}

bool session_answer_lines(struct session *session, const char *path,
			  bool (*answer)(struct session *session, void *context), void *context)
{
	struct question *question = &session->question;
	struct script script;

	if (!script_open(&script, path, stdout, question->error))
		return false;
	DEFER(script_close, &script);
	DEFER(forget_line, session);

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
	if (!session_define(session, session->subject, &events) ||
	    !events_claim_names(&session->question, NULL, session->options->force, &events))
		return false;
	events_print(session, session->out, &events);
	return true;
}

bool command_batch(struct session *session)
{
	session_report(session);
	vec_each (subject, &session->options->subjects)
		if (!session_answer_lines(session, subject->text, print_events, NULL))
			return false;
	return true;
}
