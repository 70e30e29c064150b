/* --batch: -D for each line, answered as soon as it is read. */
#include "query/cli/commands.h"
#include "query/kernel/claim.h"
#include "query/output/json.h"
#include "query/syntax/script.h"

enum { STATUS_BAD_INDEX = 3 };

static int answer_line(struct session *session)
{
	struct question *question = &session->question;
	event_vec events = { 0 };
	bool ok = session_define(session, session->subject, &events) &&
		  events_claim_names(&session->question, NULL, session->options->force, &events);
	CLEANUP(answer_drop) struct answer answer;

	answer_begin(&answer);
	if (ok)
		events_print(session, answer.out, &events);
	return session_conclude(session, ok, &answer) ? 0 : report_error(session, question->error);
}

static void print_done(uint64_t line, bool ok)
{
	json_object *object = json_begin("done");

	json_put_number(object, "input_line", line);
	json_put_bool(object, "ok", ok);
	json_print(stdout, object);
}

static int answer_file(struct session *session, const char *path)
{
	struct question *question = &session->question;
	CLEANUP(script_close) struct script script;
	int status = 0;

	if (!script_open(&script, path, question->error))
		return report_error(session, question->error);
	while (status != STATUS_BAD_INDEX && !ferror(stdout) && script_next(&script)) {
		session->subject = &(struct subject){ .text = script.text,
						      .file = script.name,
						      .line = script.line };

		int own = answer_line(session);

		session->subject = NULL;
		if (session->options->json)
			print_done(script.line, !own);
		fflush(stdout);

		/* A line that does not parse is bad input here, not bad usage. */
		status = own == STATUS_BAD_INDEX ? own : own ? 1 : status;
		question_clear(question);
		indexes_trim(question->indexes);
	}
	return script_ok(&script, question->error) ? status
						   : report_error(session, question->error);
}

int command_batch(struct session *session)
{
	int status = 0;

	session_report(session);
	if (!question_has_index(&session->question))
		return report_error(session, session->question.error);
	vec_each (subject, &session->options->subjects) {
		int own = answer_file(session, subject->text);

		status = own > status ? own : status;
	}
	return status;
}
