/* The maps that the programs of a trace need: their sizes, and what probedex reads and writes. */
#ifndef QUERY_ENGINE_BPF_MAPS_H
#define QUERY_ENGINE_BPF_MAPS_H

#include "query/engine/bpf/plan.h"
#include "query/target/load_map.h"

struct bpf_map_plan {
	enum map map;
	enum bpf_map_type type;
	size_t key_size, value_size, entries;
};

typedef VEC(struct bpf_map_plan) bpf_map_plan_vec;

/* The size of one struct bpf_scratch, with the room for its record. */
size_t bpf_scratch_size(const struct bpf_data *data);

/* The places in MAP_SPANS. */
size_t bpf_spans_kept(const struct engine *engine);

/* Plans all maps but the ring, the guard, and those that probedex shares with the programs. */
bpf_map_plan_vec bpf_maps_plan(const struct engine *engine, const struct bpf_plan *plan);

/* The kernel's memory that they take. */
uint64_t bpf_maps_bytes(const bpf_map_plan_vec *maps, uint64_t possible_cpus);

/* Tells the programs where a module's symbols are, or with no load map that it is not there. */
void bpf_maps_place(struct bpf_objects *objects, const struct bpf_data *data,
		    const struct load_map *load_map, const struct module *module,
		    struct arena *scratch);

/* A copy of the first value of MAP_SCRATCH, which has `size` bytes over all CPUs. */
const void *bpf_maps_scratch(const struct bpf_objects *objects, size_t size);

/* What struct bpf_scratch counts, over all CPUs. */
struct bpf_counts {
	uint64_t runs, breakpoint_runs, event_hits, faults;
};

struct bpf_counts bpf_maps_count(const struct bpf_objects *objects, const struct bpf_plan *plan);

#endif
