#include "query/output/trace/perfetto.h"

#include <inttypes.h>
#include <xxhash.h>

#include "query/output/values.h"

void perfetto_begin(FILE *out)
{
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", out);
}

void perfetto_end(FILE *out)
{
	fputs("]}\n", out);
}

/* A double would lose the nanoseconds of a machine that has been up for long. */
static json_object *microseconds(uint64_t nanoseconds, struct arena *arena)
{
	return json_object_new_double_s((double)nanoseconds / 1000,
					arena_printf(arena, "%" PRIu64 ".%03" PRIu64,
						     nanoseconds / 1000, nanoseconds % 1000));
}

static json_object *event_begin(const char *name, const char *phase, const struct hit *hit,
				uint64_t time, struct arena *arena)
{
	json_object *event = json_object_new_object();

	json_put_text(event, "name", name);
	json_put_text(event, "cat", "probedex");
	json_put_text(event, "ph", phase);
	json_put(event, "ts", microseconds(time, arena));
	json_put_number(event, "pid", hit->pid);
	json_put_number(event, "tid", hit->pid);
	return event;
}

static void event_print(FILE *out, struct perfetto *perfetto, json_object *event)
{
	fputs(perfetto->events++ ? "," : "", out);
	json_print(out, event);
}

static void name_thread(FILE *out, struct perfetto *perfetto, const struct hit *hit,
			struct arena *arena)
{
	static const char *const kinds[] = { "process_name", "thread_name" };
	uint64_t *named = &perfetto->named[hit->pid % THREADS_REMEMBERED],
		 now = XXH3_64bits_withSeed(hit->task.at, hit->task.size, hit->pid);

	for (size_t i = 0; i < COUNT_OF(kinds) && *named != now; i++) {
		json_object *event = event_begin(kinds[i], "M", hit, hit->time, arena),
			    *arguments = json_object_new_object();

		json_put(arguments, "name", json_string(hit->task));
		json_put(event, "args", arguments);
		event_print(out, perfetto, event);
	}
	*named = now;
}

void perfetto_print(FILE *out, struct perfetto *perfetto, const struct hit *hit, bool may_overlap,
		    struct arena *arena)
{
	const char *name = hit->site->event->name;
	const struct datum *duration = NULL;

	if (hit->unsure)
		name = arena_join(arena, name, " " UNSURE_MARK);
	vec_each (value, &hit->values.items)
		if (value->kind == DATUM_DURATION)
			duration = value;
	name_thread(out, perfetto, hit, arena);

	const char *slice = may_overlap ? "b" : "X";
	json_object *event = event_begin(name, duration ? slice : "i", hit,
					 hit->time - (duration ? duration->number : 0), arena);
	uint64_t id = perfetto->events;

	json_put_datum(event, "args", &hit->values, arena);
	if (!duration)
		json_put_text(event, "s", "t");
	else if (may_overlap)
		json_put_number(event, "id", id);
	else
		json_put(event, "dur", microseconds(duration->number, arena));
	event_print(out, perfetto, event);
	if (!duration || !may_overlap)
		return;
	event = event_begin(name, "e", hit, hit->time, arena);
	json_put_number(event, "id", id);
	event_print(out, perfetto, event);
}
