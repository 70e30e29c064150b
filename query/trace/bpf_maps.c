#include "query/trace/bpf_maps.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "schema/base/text.h"

/* The calls or spans that are kept at once; the longest untouched make way. */
enum { CALLS_KEPT = 16 << 10, CALLS_FOR_EACH_CPU = 256 };

/* Every version of probedex must find the guard by this name, and use it in the same way. */
#define GUARD_NAME "probedex_guard"

size_t bpf_scratch_size(const struct bpf_plan *plan)
{
	return sizeof(struct bpf_scratch) + plan->data.record_size;
}

/* A key takes a place for each of its sites and buckets. Hits that find none are recorded. */
static size_t tally_entries(const struct engine *engine)
{
	return engine->options->tally.max_keys * (engine->keys->histogram ? 4 : 2) +
	       engine->sites->count;
}

static size_t most_entry_values(const struct bpf_data *data)
{
	size_t most = 0;

	vec_each (entry, &data->entries)
		if (entry->terms.count > most)
			most = entry->terms.count;
	return most;
}

bpf_map_plan_vec bpf_maps_plan(const struct engine *engine, const struct bpf_plan *plan)
{
	struct arena *arena = engine->question->arena;
	size_t calls = CALLS_KEPT + CALLS_FOR_EACH_CPU * engine->budget.possible_cpus;
	size_t entry_values = most_entry_values(&plan->data);
	size_t carried = engine->options->wide.count ? 1 : plan->carried;
	bpf_map_plan_vec maps = { 0 };

	vec_push(arena, &maps,
		 (struct bpf_map_plan){ MAP_SCRATCH, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
					bpf_scratch_size(plan),
					plan->has_tracepoints ? 1 + MAX_NESTED : 1 });
	if (plan->counts)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_TALLIES, BPF_MAP_TYPE_HASH,
						sizeof(struct digest), sizeof(struct bpf_tally),
						tally_entries(engine) });
	if (carried)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_SPANS, BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t),
						carried * sizeof(struct bpf_entry_value), calls });
	if (entry_values)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){
				 MAP_ENTRIES, BPF_MAP_TYPE_LRU_HASH, sizeof(struct bpf_call),
				 entry_values * sizeof(struct bpf_entry_value), calls });
	if (plan->dispatchers.count)
		vec_push(arena, &maps,
			 (struct bpf_map_plan){ MAP_PROGRAMS, BPF_MAP_TYPE_PROG_ARRAY,
						sizeof(uint32_t), sizeof(uint32_t),
						(size_t)plan->dispatchers.count * PAGE_OFFSETS });
	return maps;
}

static uint64_t map_bytes(const struct bpf_map_plan *map, uint64_t possible_cpus)
{
	/* An element of a hash map has links and a hash, and the map has up to two buckets for it.
	 */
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

bool bpf_maps_make(struct bpf_objects *objects, const bpf_map_plan_vec *maps)
{
	vec_each (map, maps)
		if (!bpf_objects_map(objects, map->map, map->type, map->key_size, map->value_size,
				     map->entries))
			return false;
	return true;
}

static bool is_guard(int map)
{
	struct bpf_map_info info = { 0 };

	return bpf_obj_get_info_by_fd(map, &info, &(uint32_t){ sizeof(info) }) == 0 &&
	       info.type == BPF_MAP_TYPE_PERCPU_ARRAY && info.value_size == sizeof(uint64_t) &&
	       text_is(info.name, GUARD_NAME);
}

/* Gives its file, or -1. Then errno is ENOENT if there is none. */
static int find_guard(void)
{
	for (uint32_t id = 0; bpf_map_get_next_id(id, &id) == 0;) {
		int map = bpf_map_get_fd_by_id(id);

		/* It has just gone, or a security module keeps it for its owner. */
		if (map < 0)
			continue;
		if (is_guard(map))
			return map;
		close(map);
	}
	return -1;
}

bool bpf_maps_join_guard(struct bpf_objects *objects)
{
	int map = find_guard();

	if (map < 0 && errno == ENOENT)
		map = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, GUARD_NAME, sizeof(uint32_t),
				     sizeof(uint64_t), 1, NULL);
	objects->maps[MAP_GUARD] = map;
	return bpf_objects_keep(objects, map, "the BPF map that keeps traces from deadlock");
}
