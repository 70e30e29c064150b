/* Answering each line of a file as soon as it is read, as --batch does with -D. */
#include "query/cli/commands.h"
#include "query/kernel/claim.h"
#include "query/output/json.h"
#include "query/syntax/script.h"

enum { STATUS_BAD_INDEX = 3 };

static void print_done(uint64_t line, bool ok)
{
	json_object *object = json_begin("done");

	json_put_number(object, "input_line", line);
	json_put_bool(object, "ok", ok);
	json_print(stdout, object);
}

int session_answer_lines(struct session *session, const char *path,
			 bool (*answer)(struct session *session, void *context), void *context)
{
	struct question *question = &session->question;
	CLEANUP(answer_drop) struct answer held;
	CLEANUP(script_close) struct script script;
	int status = 0;

	answer_begin(&held);
	session->out = held.out;
	if (!script_open(&script, path, stdout, question->error))
		return report_error(session, question->error);
	while (status != STATUS_BAD_INDEX && script_next(&script) && !ferror(stdout)) {
		session->subject = &(struct subject){ .text = script.text,
						      .file = script.name,
						      .line = script.line };

		int own = session_conclude(session, answer(session, context), &held)
				  ? 0
				  : report_error(session, question->error);

		session->subject = NULL;
		if (session->options->json)
			print_done(script.line, !own);
		if (own && question->error->code == ERROR_OUTPUT)
			return own;

		/* A line that does not parse is bad input here, not bad usage. */
		status = own == STATUS_BAD_INDEX ? own : own ? 1 : status;
		question_clear(question);
		indexes_trim(question->indexes);
	}
	return session_flush(session) && script_ok(&script, question->error)
		       ? status
		       : report_error(session, question->error);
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

int command_batch(struct session *session)
{
	int status = 0;

	session_report(session);
	if (!question_has_index(&session->question))
		return report_error(session, session->question.error);
	vec_each (subject, &session->options->subjects) {
		int own = session_answer_lines(session, subject->text, print_events, NULL);

		status = own > status ? own : status;
	}
	return status;
}
