#include "query/tracefs/claim.h"

#include <search.h>

#include "query/events/names.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Adds GROUP:EVENT to a tree of names. False if it was there. */
static bool claim(struct arena *arena, void **names, const char *group, const char *event)
{
	const char *name = arena_printf(arena, "%s:%s", group, event);
	const char *const *node = allocated(tsearch(name, names, compare_names));

	return *node == name;
}

bool events_claim_names(struct question *question, const struct kprobe_events *file, bool force,
			event_vec *events)
{
	void *names = NULL;
	DEFER(tree_free, &names);
	live_probe_vec live = { 0 };

	if (!file && events->count == 1)
		return true;
	if (file && !kprobe_events_list(file, &live, question->error))
		return false;
	vec_each (probe, &live)
		claim(question->arena, &names, probe->group, probe->event);

	/* A line under a name that exists would silently join that event. */
	vec_each (event, events) {
		const char *stem = event->name;

		for (unsigned number = 1;
		     !claim(question->arena, &names, event->group, event->name) ||
		     (file && kprobe_events_has_event(file, event->group, event->name));
		     number++) {
			if (!force)
				return fail(
					question->error, ERROR_EXISTS,
					"event %s:%s already exists; %suse -f to number the new one, or name it with NAME=",
					event->group, event->name,
					file ? "remove it with -d, " : "");
			event->name = name_numbered(question->arena, stem, number, MAX_EVENT_NAME);
		}
	}
	return true;
}
