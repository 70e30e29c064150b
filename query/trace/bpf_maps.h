/* The maps that the programs of a trace need: their sizes first, and then the maps themselves. */
#ifndef QUERY_TRACE_BPF_MAPS_H
#define QUERY_TRACE_BPF_MAPS_H

#include "query/trace/bpf_plan.h"

struct bpf_map_plan {
	enum map map;
	enum bpf_map_type type;
	size_t key_size, value_size, entries;
};

typedef VEC(struct bpf_map_plan) bpf_map_plan_vec;

/* The size of one struct bpf_scratch, with the room for its record. */
size_t bpf_scratch_size(const struct bpf_plan *plan);

/* All but the ring, the guard, and those that probedex shares with the programs. */
bpf_map_plan_vec bpf_maps_plan(const struct engine *engine, const struct bpf_plan *plan);

/* The kernel's memory that they take. */
uint64_t bpf_maps_bytes(const bpf_map_plan_vec *maps, uint64_t possible_cpus);

bool bpf_maps_make(struct bpf_objects *objects, const bpf_map_plan_vec *maps);

/*
 * Makes MAP_GUARD the map that other traces on this machine have, or a new one if there are none.
 * Hold the lock of kprobe_events, so that two traces do not each make one.
 */
bool bpf_maps_join_guard(struct bpf_objects *objects);

#endif
