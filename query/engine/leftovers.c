#include "query/engine/leftovers.h"

#include <errno.h>
#include <unistd.h>

#include "schema/base/file.h"
#include "schema/base/text.h"

/*
 * The instance goes first. That disables the events, and the kernel empties the
 * buffer of each instance that it deletes a once-enabled event from.
 */
bool group_remove(const struct kprobe_events *file, const char *name, struct error *error)
{
	const char *instance =
		kprobe_events_path(file, arena_join(file->arena, "instances/", name));
	string_vec events = { 0 };
	live_probe_vec probes;
	bool ok = true;

	if (rmdir(instance) != 0 && errno != ENOENT)
		return fail(error, ERROR_KERNEL,
			    "cannot remove the instance %s: %m; the next --trace will try again",
			    name);
	if (!kprobe_events_list(file, &probes, error))
		return false;
	vec_each (probe, &probes)
		if (text_is(probe->group, name))
			vec_push(file->arena, &events, probe->event);
	strings_sort_unique(&events);
	vec_each (event, &events)
		if (kprobe_events_write(file, arena_printf(file->arena, "-:%s/%s", name, *event),
					error))
			ok = fail(
				error, ERROR_KERNEL,
				"events of the group %s are in use elsewhere and were left; the next --trace will try again",
				name);
	return ok;
}

void leftovers_clear(struct question *question, const struct kprobe_events *file)
{
	static const char *const patterns[] = { "instances/" INSTANCE_PREFIX "[0-9]*",
						"events/" INSTANCE_PREFIX "[0-9]*",
						"events/" BPF_GROUP_PREFIX "[0-9]*" };
	string_vec names = { 0 };
	struct error ignored;

	for (size_t i = 0; i < COUNT_OF(patterns); i++) {
		string_vec paths =
			paths_matching(kprobe_events_path(file, patterns[i]), question->arena);

		vec_each (path, &paths)
			vec_push(question->arena, &names, path_base(*path));
	}
	strings_sort_unique(&names);
	vec_each (name, &names)
		if (group_remove(file, *name, &ignored))
			question_note(question, "removed %s, which a killed run had left", *name);
}
