#include "query/trace/watch.h"

#include "query/trace/where.h"
#include "schema/base/text.h"

/* Calls of a function that can be under way at once before its returns are missed. */
enum { MAX_ACTIVE = 512 };

static void plan_readings(struct query *query, struct watch *watch, bool bulky)
{
	const struct event *event = watch->event;

	for (uint32_t i = 0; i < event->columns.count; i++) {
		const struct column *column = &event->columns.at[i];

		if (column->bulky != bulky)
			continue;
		if (watch->probe->fetches[i] &&
		    !reading_plan(query, &watch->probe->site, column->argument, &watch->capture,
				  &watch->readings.at[i]))
			query_warn(query, "%s: %s shows as ?: %s", event->point,
				   column->argument->text, query->error->message);
		watch->readings.at[i].name = column->name;
	}
}

/* A second event, without the strings, counts the hits whose records they make too large. */
static void add_watch(struct query *query, const struct watch *watch, watch_vec *watches)
{
	vec_push(query->arena, watches, *watch);
	if (watch->filters_text)
		query_warn(query,
			   "%s: a hit is lost, uncounted, if the text that --where compares has 4 "
			   "kB or more",
			   watch->event->point);
	else if (watch->capture.unbounded)
		vec_push(query->arena, watches,
			 (struct watch){ .event = watch->event,
					 .probe = watch->probe,
					 .filter_fields = watch->filter_fields,
					 .filter = watch->filter,
					 .counts_only = true });
}

bool watches_plan(struct query *query, const event_vec *events, const char *where,
		  watch_vec *watches)
{
	watch_vec planned = { 0 };

	vec_each (event, events) {
		vec_each (probe, &event->probes) {
			struct watch watch = { .event = event, .probe = probe };

			watch.spot = probe->site.module ? spot_of_site(query, &probe->site)
							: spot_of_place(query->arena, probe->place);
			vec_make(query->arena, &watch.readings, event->columns.count);

			/* Structs and arrays come last, since they can be cut short to fit. */
			plan_readings(query, &watch, false);
			plan_readings(query, &watch, true);
			vec_push(query->arena, &planned, watch);
		}
	}
	if (where && !where_apply(query, where, &planned))
		return false;
	vec_each (watch, &planned)
		add_watch(query, watch, watches);
	return true;
}

const char *watch_slot_name(struct arena *arena, uint32_t slot)
{
	return arena_printf(arena, "__%u", slot);
}

/* The task's name is the last text, so that each of the slots' has one after it. */
const char *watch_line(struct arena *arena, const struct watch *watch, const char *group)
{
	string_vec words = { 0 };

	vec_push(arena, &words,
		 arena_printf(arena, "%s%.0u:%s/%s %s", watch->event->on_return ? "r" : "p",
			      watch->event->on_return ? MAX_ACTIVE : 0, group, watch->name,
			      watch->probe->place));
	vec_each (slot, &watch->capture.slots)
		vec_push(arena, &words,
			 arena_printf(
				 arena, "%s=%s:%s",
				 watch_slot_name(arena, (uint32_t)(slot - watch->capture.slots.at)),
				 slot->text, slot->type));
	vec_push(arena, &words, TASK_FIELD "=$comm");
	vec_each (field, &watch->filter_fields)
		vec_push(arena, &words, *field);
	return strings_join(arena, &words, " ", words.count);
}
