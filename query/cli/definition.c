/* -D, and what the other commands that take definitions share with it. */
#include "query/cli/commands.h"
#include "query/kernel/claim.h"
#include "query/kernel/unindexed.h"
#include "query/output/objects.h"
#include "query/syntax/script.h"
#include "schema/base/text.h"

bool session_define(struct session *session, const struct subject *subject, event_vec *events)
{
	struct question *question = &session->question;
	struct definition *definition = arena_new(question->arena, struct definition);

	return (subject->first_syntax ? definition_parse_first_syntax : definition_parse)(
		       subject->text, question->arena, definition, question->error) &&
	       events_define_for(&session->kernel, question, definition, events);
}

void events_print(struct session *session, FILE *out, const event_vec *events)
{
	struct question *question = &session->question;

	vec_each (event, events) {
		vec_each (probe, &event->probes) {
			if (session->options->json)
				print_probe_object(out, question, event, probe);
			else
				print_line(out, "%s",
					   event_line_text(question->arena, event, probe));
		}
	}
}

/* What a line of a file is warned of is said while its number is known. */
static bool resolve_file(struct session *session, const char *path, event_vec *events)
{
	struct question *question = &session->question;
	CLEANUP(script_close) struct script script;
	uint32_t before = events->count;

	if (!script_open(&script, path, question->error))
		return false;
	while (script_next(&script)) {
		session->subject = arena_copy(
			question->arena,
			&(struct subject){ .text = arena_strdup(question->arena, script.text),
					   .file = script.name,
					   .line = script.line },
			sizeof(struct subject));
		if (!session_define(session, session->subject, events) ||
		    !question_intact(question))
			return false;
		session_report(session);
	}
	session->subject = NULL;
	return script_ok(&script, question->error) &&
	       (events->count > before ||
		fail(question->error, ERROR_INPUT, "%s has no definition; give one a line",
		     script.name));
}

bool session_define_all(struct session *session, event_vec *events)
{
	vec_each (subject, &session->options->subjects)
		if (!(subject->is_path ? resolve_file(session, subject->text, events)
				       : session_define(session, subject, events)))
			return false;
	return true;
}

bool command_definition(struct session *session)
{
	event_vec events = { 0 };

	if (!session_define_all(session, &events) ||
	    !events_claim_names(&session->question, NULL, session->options->force, &events))
		return false;
	events_print(session, session->out, &events);
	return true;
}
