#include "query/explain/surveyed.h"

/* With more threads, the one that has been quiet for longest is forgotten. */
enum { MOST_THREADS = 1024 };

/* Every architecture has this number for it. */
enum { IO_URING_ENTER = 426 };

enum { FEWEST_TO_SORT = 1024 };

struct thread_calls {
	uint32_t thread;
	uint64_t latest; /* the time of its last record */
	uint64_t system_call;
	struct call_list list;
};

static int compare_calls(const void *first, const void *second)
{
	const struct called *a = first, *b = second;

	return a->function != b->function ? ORDER(a->function, b->function)
					  : ORDER(a->caller, b->caller);
}

static void drop_repeats(struct call_list *list)
{
	uint32_t kept = 0;

	vec_sort(&list->calls, compare_calls);
	vec_each (call, &list->calls)
		if (!kept || compare_calls(call, &list->calls.at[kept - 1]))
			list->calls.at[kept++] = *call;
	list->calls.count = kept;
}

/* A list grows only if it is still more than half full without its repeats. */
static void add_call(struct call_list *list, struct called call, struct arena *arena)
{
	if (list->calls.count == list->calls.capacity && list->calls.count >= FEWEST_TO_SORT) {
		drop_repeats(list);
		if (list->calls.count > list->calls.capacity / 2)
			list->calls.at = vec_grow(arena, list->calls.at, list->calls.capacity,
						  &list->calls.capacity, sizeof(call));
	}
	vec_push(arena, &list->calls, call);
}

static void add_list(struct call_list *list, const struct call_list *more, struct arena *arena)
{
	vec_each (call, &more->calls)
		add_call(list, *call, arena);
	list->has_gaps |= more->has_gaps;
}

static struct thread_calls *thread_of(struct surveyed *surveyed, uint32_t thread)
{
	struct thread_calls *quietest = surveyed->threads.at;

	vec_each (known, &surveyed->threads) {
		if (known->thread == thread)
			return known;
		if (known->latest < quietest->latest)
			quietest = known;
	}
	if (surveyed->threads.count < MOST_THREADS) {
		vec_push(surveyed->survey.instance.question->arena, &surveyed->threads,
			 (struct thread_calls){ 0 });
		quietest = vec_last(&surveyed->threads);
	}
	quietest->list.calls.count = 0;
	*quietest = (struct thread_calls){ .thread = thread, .list.calls = quietest->list.calls };
	return quietest;
}

void surveyed_catch_up(struct surveyed *surveyed, uint64_t until)
{
	struct arena *arena = surveyed->survey.instance.question->arena;
	struct thread_calls *own = NULL;
	struct survey_record record;

	survey_poll(&surveyed->survey);
	while (survey_next(&surveyed->survey, until, &record)) {
		if (!own || own->thread != record.thread)
			own = thread_of(surveyed, record.thread);
		for (uint32_t i = 0; record.follows_loss && i < surveyed->threads.count; i++)
			surveyed->threads.at[i].list.has_gaps = true;
		own->latest = record.time;
		if (record.function) {
			add_call(&own->list, (struct called){ record.function, record.caller },
				 arena);
			continue;
		}
		if (own->system_call == IO_URING_ENTER)
			add_list(&surveyed->of_rings, &own->list, arena);
		own->system_call = record.system_call;
		own->list.calls.count = 0;
		own->list.began = record.time;
		own->list.has_gaps = false;
	}
}

struct call_list surveyed_copy(struct surveyed *surveyed, uint32_t thread, bool of_ring,
			       struct arena *arena)
{
	const struct call_list *own = &thread_of(surveyed, thread)->list;
	struct call_list copy = *own;

	vec_detach(arena, &copy.calls);
	if (!of_ring)
		return copy;
	add_list(&copy, &surveyed->of_rings, arena);

	/* A worker makes no system calls. */
	vec_each (other, &surveyed->threads)
		if (!other->list.began || other->system_call == IO_URING_ENTER)
			add_list(&copy, &other->list, arena);
	return copy;
}
