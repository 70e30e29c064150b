/*
 * Adding a kprobe and removing it each wait for all CPUs. A link takes any number of functions'
 * entries or returns at once, so a wide trace uses links for those.
 */
#ifndef QUERY_ENGINE_BPF_LINKS_H
#define QUERY_ENGINE_BPF_LINKS_H

#include "query/engine/bpf/plan.h"
#include "query/target/load_map.h"

/* Whether this kernel and these options allow links at all. */
bool links_are_possible(struct question *question, const struct kernel *kernel,
			const struct trace_options *options);

/* Gives ATTACH_LINK to the sites that are to have it, before they are compiled. */
void links_choose(const struct engine *engine, const site_group_vec *groups);

/* Gives the plan its `links` and `linked`, once all its probes are compiled. */
void links_plan(const struct engine *engine, struct bpf_plan *plan);

void links_count(const struct bpf_plan *plan, struct demand *demand);

bool links_attach(const struct bpf_plan *plan, struct bpf_objects *objects,
		  const struct load_map *load_map);

#endif
