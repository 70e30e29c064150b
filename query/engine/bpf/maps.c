#include "query/engine/bpf/maps.h"

#include "query/scope/tracepoints.h"

/* The calls or spans that are kept at once; the longest untouched make way. */
enum { CALLS_KEPT = 16 << 10, CALLS_FOR_EACH_CPU = 256 };

size_t bpf_scratch_size(const struct bpf_data *data)
{
	return sizeof(struct bpf_scratch) + data->record_size;
}

/* A key takes a place for each of its sites and buckets. Hits that find none are recorded. */
static size_t tally_entries(const struct engine *engine)
{
	return engine->options->tally.max_keys *
		       (engine->keys->measures[MEASURE_HISTOGRAM] ? 4 : 2) +
	       engine->sites->count;
}

static size_t most_entry_values(const struct bpf_data *data)
{
	size_t most = data->puts_off ? SYSTEM_CALL_ARGUMENTS : 0;

	vec_each (entry, &data->entries)
		if (entry->terms.count > most)
			most = entry->terms.count;
	return most;
}

static size_t calls_kept(const struct engine *engine)
{
	return CALLS_KEPT + CALLS_FOR_EACH_CPU * engine->budget.possible_cpus;
}

/* Each CPU takes free places in batches, so starts make way before all places are used. */
size_t bpf_spans_kept(const struct engine *engine)
{
	uint64_t given = engine->options->max_spans;

	return given ? given + CALLS_FOR_EACH_CPU * engine->budget.possible_cpus
		     : calls_kept(engine);
}

bpf_map_plan_vec bpf_maps_plan(const struct engine *engine, const struct bpf_plan *plan)
{
	struct arena *arena = engine->question->arena;
	size_t entry_values = most_entry_values(&plan->data);
	size_t carried = engine->options->many_returns.count ? 1 : plan->carried;
	bpf_map_plan_vec maps = { 0 };

	vec_push(arena, &maps,
		 (struct bpf_map_plan){ MAP_SCRATCH, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
					bpf_scratch_size(&plan->data),
					plan->has_tracepoints ? 1 + MAX_NESTED : 1 });
	if (plan->counts)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_TALLIES, BPF_MAP_TYPE_HASH,
						sizeof(struct digest), sizeof(struct bpf_tally),
						tally_entries(engine) });
	if (carried)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_SPANS, BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t),
						carried * sizeof(struct bpf_entry_value),
						bpf_spans_kept(engine) });
	if (plan->data.saves_stacks)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_STACKS, BPF_MAP_TYPE_HASH, sizeof(uint64_t),
						sizeof(struct bpf_stack),
						engine->options->tally.max_keys });
	if (plan->linked.count)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_LINKED, BPF_MAP_TYPE_PROG_ARRAY,
						sizeof(uint32_t), sizeof(uint32_t),
						plan->linked.count + 1 });
	if (entry_values)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_ENTRIES, BPF_MAP_TYPE_LRU_HASH,
						sizeof(struct bpf_call),
						entry_values * sizeof(struct bpf_entry_value),
						calls_kept(engine) });
	if (plan->dispatchers.count)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_PROGRAMS, BPF_MAP_TYPE_PROG_ARRAY,
						sizeof(uint32_t), sizeof(uint32_t),
						(size_t)plan->dispatchers.count * PAGE_OFFSETS });
	return maps;
}

static uint64_t map_bytes(const struct bpf_map_plan *map, uint64_t possible_cpus)
{
	/* A hash map's element has links and a hash, and up to two buckets. */
	enum { FOR_ELEMENT = 48 + 2 * 16, FOR_PROGRAM_ENTRY = 8 };

	switch (map->type) {
	case BPF_MAP_TYPE_PERCPU_ARRAY:
		return map->entries * map->value_size * possible_cpus;
	case BPF_MAP_TYPE_PROG_ARRAY:
		return map->entries * FOR_PROGRAM_ENTRY;
	default:
		return (map->entries + possible_cpus) *
		       (FOR_ELEMENT + map->key_size + map->value_size);
	}
}

uint64_t bpf_maps_bytes(const bpf_map_plan_vec *maps, uint64_t possible_cpus)
{
	uint64_t bytes = 0;

	vec_each (map, maps)
		bytes += map_bytes(map, possible_cpus);
	return bytes;
}

void bpf_maps_place(struct bpf_objects *objects, const struct bpf_data *data,
		    const struct load_map *load_map, const struct module *module,
		    struct arena *scratch)
{
	vec_each (symbol, &data->addresses) {
		volatile uint64_t *constant = (void *)((char *)objects->shared + symbol->offset);
		uint64_t live;

		if (symbol->module != module)
			continue;
		if (load_map && load_map_address(load_map, module, symbol->address, scratch, &live))
			*constant = ~live;
		else
			*constant = 0;
	}
}

const void *bpf_maps_scratch(const struct bpf_objects *objects, size_t size)
{
	void *value = arena_zalloc(objects->question->arena, size);

	bpf_objects_look_up(objects, MAP_SCRATCH, &(uint32_t){ 0 }, value);
	return value;
}

struct bpf_counts bpf_maps_count(const struct bpf_objects *objects, const struct bpf_plan *plan)
{
	size_t scratch_size = bpf_scratch_size(&plan->data);
	const char *all = bpf_maps_scratch(objects, scratch_size * objects->shared->cpus);
	struct bpf_counts counts = { 0 };

	for (uint64_t cpu = 0; cpu < objects->shared->cpus; cpu++) {
		const struct bpf_scratch *scratch = (const void *)(all + cpu * scratch_size);

		counts.runs += scratch->runs;
		counts.breakpoint_runs += scratch->breakpoint_runs;
		counts.event_hits += scratch->event_hits;
		counts.faults += scratch->faults;
	}
	return counts;
}
