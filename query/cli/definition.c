/* -D, and what the other commands that take definitions share with it. */
#include "query/cli/commands.h"
#include "query/output/objects.h"
#include "query/syntax/script.h"
#include "query/target/unindexed.h"
#include "query/tracefs/claim.h"
#include "schema/base/text.h"

/* The end of a span shows its duration unasked, as does a return that is to be drawn as a slice. */
static bool lacks_duration(const struct session *session, const struct definition *definition)
{
	vec_each (argument, &definition->arguments)
		if (expression_is_special(argument->expression, "duration") &&
		    !argument->format.kind)
			return false;
	return definition->role == ROLE_SPAN_END ||
	       (definition->role == ROLE_HIT && definition->point.kind == POINT_RETURN &&
		session->options->format == OUTPUT_PERFETTO &&
		session->question.options.backend == BACKEND_BPF);
}

bool session_define(struct session *session, const struct subject *subject, event_vec *events)
{
	struct question *question = &session->question;
	struct definition *definition = arena_new(question->arena, struct definition);

	if (!(subject->first_syntax ? definition_parse_first_syntax : definition_parse)(
		    subject->text, question->arena, definition, question->error))
		return false;
	definition->role = subject->role;
	definition->shows_fields = !session->options->trace.tally.wanted;
	if (lacks_duration(session, definition) &&
	    !arguments_parse("$duration", question->arena, &definition->arguments, question->error))
		return false;
	return events_define_for(&session->kernel, question, definition, events);
}

bool session_print_events(struct session *session, event_vec *events)
{
	struct question *question = &session->question;

	if (!events_claim_names(question, NULL, session->options->force, events))
		return false;
	vec_each (event, events) {
		vec_each (probe, &event->probes) {
			if (session->options->json)
				print_probe_object(session->out, question, event, probe);
			else
				print_clean(session->out,
					    event_line_text(question->arena, event, probe));
		}
	}
	return true;
}

/* A line's warnings are printed while its number is known. */
static bool resolve_file(struct session *session, const char *path, event_vec *events)
{
	struct question *question = &session->question;
	struct script script = { 0 };
	DEFER(script_close, &script);
	uint32_t before = events->count;

	if (!script_open(&script, path, NULL, question->error))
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

	return session_define_all(session, &events) && session_print_events(session, &events);
}
