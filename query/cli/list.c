/* -l: the kernel's kprobe events, in the terms of the source. */
#include "query/cli/commands.h"
#include "query/output/json.h"
#include "query/target/checks.h"
#include "query/tracefs/listing.h"
#include "schema/base/text.h"

static void print_event(struct session *session, const struct live_probe *probe)
{
	struct arena *arena = session->question.arena;
	const string_vec *names = &probe->argument_names;

	if (!session->options->json) {
		print_line(session->out, "  %-20s (on %s%s%s)",
			   arena_printf(arena, "%s:%s", probe->group, probe->event),
			   live_probe_point(&session->kernel, &session->question, probe),
			   names->count ? " with " : "",
			   strings_join(arena, names, " ", names->count));
		return;
	}

	json_object *object = json_begin("event");

	json_put_text(object, "group", probe->group);
	json_put_text(object, "event", probe->event);
	json_put_bool(object, "return", probe->on_return);
	json_put_text(object, "place", probe->place);
	json_put_text(object, "point",
		      live_probe_point(&session->kernel, &session->question, probe));
	json_put_texts(object, "fields", names);
	json_put_text(object, "definition", probe->line);
	json_print(session->out, object);
}

bool command_list(struct session *session)
{
	struct question *question = &session->question;
	const struct name_filter *filter = session_name_filter(session, "*");
	struct kprobe_events file = KPROBE_EVENTS_CLOSED;
	DEFER(kprobe_events_close, &file);
	live_probe_vec probes;

	if (!filter || !check_vmlinux(&session->kernel, question) ||
	    !kprobe_events_open(&file, &session->kernel, false, question->arena, question->error) ||
	    !kprobe_events_list(&file, &probes, question->error))
		return false;
	vec_each (probe, &probes)
		if (name_filter_matches_event(filter, probe->group, probe->event, NULL))
			print_event(session, probe);
	return true;
}
