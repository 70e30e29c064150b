/* --batch: -D for each line, answered as soon as it is read. */
#include "query/commands/commands.h"
#include "query/output/json.h"
#include "query/syntax/script.h"

enum { STATUS_BAD_INDEX = 3 };

static int answer_line(struct session *session)
{
	struct query *query = &session->query;
	event_vec events = { 0 };
	bool ok = session_resolve(session, session->subject, &events) &&
		  events_claim_names(session, NULL, &events);
	CLEANUP(answer_drop) struct answer answer;

	answer_begin(&answer);
	if (ok)
		events_print(session, answer.out, &events);
	return session_conclude(session, ok, &answer) ? 0 : report_error(session, query->error);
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
	struct query *query = &session->query;
	CLEANUP(script_close) struct script script;
	int status = 0;

	if (!script_open(&script, path, query->error))
		return report_error(session, query->error);
	while (status != STATUS_BAD_INDEX && !ferror(stdout) && script_next(&script)) {
		void *mark = arena_mark(query->arena);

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
		query->involved = (module_vec){ 0 };
		arena_rewind(query->arena, mark);
		vec_each (store, &query->stores)
			store_trim(*store);
	}
	return script_ok(&script, query->error) ? status : report_error(session, query->error);
}

int command_batch(struct session *session)
{
	int status = 0;

	session_report(session);
	if (!session_needs_index(session))
		return report_error(session, session->query.error);
	vec_each (subject, &session->options->subjects) {
		int own = answer_file(session, subject->text);

		status = own > status ? own : status;
	}
	return status;
}
