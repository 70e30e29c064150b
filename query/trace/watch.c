#include "query/trace/watch.h"

#include "query/trace/where.h"
#include "schema/base/text.h"

/* How many calls a return probe can wait for at once, if the user does not say. */
enum { LEAST_ACTIVE = 512, ALL_ACTIVE = 1 << 20 };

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

/*
 * Before Linux 6.5, a number whose pointer faults on the way makes the kernel write the texts
 * that follow it over what precedes them. The capability came later than the fix.
 */
static bool faults_harm_texts(const struct query *query, const struct watch *watch)
{
	if (query->arch && query->capabilities & CAN_ARG_N_ON_RETURN)
		return false;
	vec_each (slot, &watch->capture.slots)
		if (!slot->dynamic && strchr(slot->text, '(') &&
		    strpbrk(strchr(slot->text, '(') + 1, "(@"))
			return true;
	return false;
}

static bool check_limits(struct query *query, const struct watch *watch)
{
	size_t characters = watch->capture.characters;

	vec_each (field, &watch->filter_fields)
		characters += 1 + strlen(*field);
	return (watch->capture.slots.count + 1 + watch->filter_fields.count <= MAX_ARGUMENTS &&
		characters <= MAX_EVENT_LINE - 256) ||
	       fail(query->error, ERROR_LIMIT,
		    "%s: with --where it passes the kernel's %d fields or %d characters; compare "
		    "or show fewer values",
		    watch->event->point, MAX_ARGUMENTS, MAX_EVENT_LINE);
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
	vec_each (watch, &planned) {
		watch->texts_first = faults_harm_texts(query, watch);
		if (!check_limits(query, watch))
			return false;
		if (!watch->dropped)
			add_watch(query, watch, watches);
	}
	return true;
}

/* Every thread may be waiting in the function, whether it is traced or not. */
void watches_set_max_active(watch_vec *watches, uint32_t given, uint64_t threads)
{
	uint64_t returns = 0, most = 2 * threads;

	vec_each (watch, watches)
		returns += watch->event->on_return;
	if (returns && most > ALL_ACTIVE / returns)
		most = ALL_ACTIVE / returns;
	most = most < LEAST_ACTIVE ? LEAST_ACTIVE : most > MAX_ACTIVE ? MAX_ACTIVE : most;
	vec_each (watch, watches)
		watch->max_active = !watch->event->on_return ? 0 : given ? given : (uint32_t)most;
}

const char *watch_slot_name(struct arena *arena, uint32_t slot)
{
	return arena_printf(arena, "__%u", slot);
}

static void add_word(struct arena *arena, string_vec *words, const char *word)
{
	vec_push(arena, words, word);
}

/* The task's name is the last text, so that each of the slots' has one after it. */
const char *watch_line(struct arena *arena, const struct watch *watch, const char *group)
{
	string_vec words = { 0 }, numbers = { 0 };

	vec_push(arena, &words,
		 arena_printf(arena, "%s%.0u:%s/%s %s", watch->event->on_return ? "r" : "p",
			      watch->max_active, group, watch->name, watch->probe->place));
	vec_each (slot, &watch->capture.slots)
		add_word(arena, watch->texts_first && !slot->dynamic ? &numbers : &words,
			 arena_printf(
				 arena, "%s=%s:%s",
				 watch_slot_name(arena, (uint32_t)(slot - watch->capture.slots.at)),
				 slot->text, slot->type));
	vec_push(arena, &words, TASK_FIELD "=$comm");
	vec_each (field, &watch->filter_fields)
		add_word(arena,
			 ends_with(*field, "string") || !watch->texts_first ? &words : &numbers,
			 *field);
	vec_each (number, &numbers)
		vec_push(arena, &words, *number);
	return strings_join(arena, &words, " ", words.count);
}
