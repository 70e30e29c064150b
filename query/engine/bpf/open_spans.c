#include "query/engine/bpf/open_spans.h"

#include "query/engine/bpf/maps.h"

static int compare_starts(const void *a, const void *b)
{
	return ORDER((*(const struct bpf_entry_value *const *)a)[CARRIED_TIME].number,
		     (*(const struct bpf_entry_value *const *)b)[CARRIED_TIME].number);
}

bool open_spans_read(struct open_spans *spans, const struct engine *engine,
		     const struct bpf_plan *plan, struct bpf_objects *objects)
{
	size_t size = plan->carried * sizeof(struct bpf_entry_value);
	struct bytes all = { 0 };

	if (spans->is_read)
		return true;
	*spans = (struct open_spans){ .places = plan->carried, .is_read = true };
	if (objects->shared->starts != objects->shared->pairs &&
	    !bpf_objects_values(objects, MAP_SPANS, size, bpf_spans_kept(engine), &all))
		return false;
	for (size_t at = 0; at < all.size; at += size) {
		const struct bpf_entry_value *start = (const void *)(all.at + at);

		if (start[CARRIED_TIME].number)
			vec_push(engine->question->arena, &spans->starts, start);
		else
			spans->spoilt++;
	}
	vec_sort(&spans->starts, compare_starts);
	return true;
}

bool open_spans_give(struct open_spans *spans, struct bpf_shared *shared)
{
	if (spans->given == spans->starts.count)
		return false;
	memcpy(shared->unpaired, spans->starts.at[spans->given++],
	       spans->places * sizeof(struct bpf_entry_value));
	return true;
}

void open_spans_attribute(const struct open_spans *spans, struct raw_hit *hit)
{
	const struct bpf_entry_value *start = spans->starts.at[spans->given - 1];
	const char *name = (const char *)&start[CARRIED_TASK_NAME + 1];
	bool has_id = (uint8_t)start[CARRIED_THREAD].status == STATUS_KNOWN;

	hit->time = start[CARRIED_TIME].number;
	hit->pid = has_id ? (uint32_t)start[CARRIED_THREAD].number : 0;
	hit->cpu = (uint32_t)start[CARRIED_CPU].number;
	hit->task = (struct bytes){ (const uint8_t *)name, strnlen(name, TASK_NAME_SIZE) };
}

uint64_t open_spans_evicted(const struct open_spans *spans, const struct bpf_shared *shared)
{
	uint64_t explained = shared->pairs + shared->replaced + spans->starts.count + spans->spoilt;

	return shared->starts > explained ? shared->starts - explained : 0;
}
