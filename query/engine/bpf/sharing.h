/* Which of the BPF engine's probes share an event. */
#ifndef QUERY_ENGINE_BPF_SHARING_H
#define QUERY_ENGINE_BPF_SHARING_H

#include "query/engine/bpf/plan.h"

/* Gives the plan its `dispatchers`, and `keys` to the probes that can share events. */
void bpf_plan_share(const struct engine *engine, struct bpf_plan *plan);

#endif
