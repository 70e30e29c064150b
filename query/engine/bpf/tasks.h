/* How the BPF engine tells tasks apart: their ids, and which of them are traced. */
#ifndef QUERY_ENGINE_BPF_TASKS_H
#define QUERY_ENGINE_BPF_TASKS_H

#include "query/bpf/programs.h"
#include "query/engine/bpf/objects.h"
#include "query/engine/engine.h"

struct bpf_tasks {
	struct bpf_selection selection;
	struct compiler fork; /* if threads are selected */
};

/* Gives the data its guard and its terms for ids. In a PID namespace, that asks the kernel. */
bool bpf_tasks_plan(const struct engine *engine, struct bpf_data *data, struct bpf_tasks *tasks);

/* Selects these processes, their threads and their new children, and the cgroup. */
bool bpf_tasks_follow(const struct engine *engine, const struct bpf_tasks *tasks,
		      struct bpf_objects *objects, const u64_vec *pids);

#endif
