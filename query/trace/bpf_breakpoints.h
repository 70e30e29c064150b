/* The BPF engine's programs that debug registers run: those of notrace sites, and of a watch. */
#ifndef QUERY_TRACE_BPF_BREAKPOINTS_H
#define QUERY_TRACE_BPF_BREAKPOINTS_H

#include "query/trace/bpf_plan.h"
#include "query/trace/debug_registers.h"

/* Set the first two, and leave the rest zero. Close `armed` after a failure too. */
struct bpf_breakpoints {
	struct bpf_objects *objects;
	const struct layout *layout;
	armed_vec armed;
	int watch_program;
};

/* Arms a site. For a watch, it only loads the program. */
bool bpf_breakpoints_add(struct bpf_breakpoints *breakpoints, const struct bpf_probe *probe);

/* Arms the watch. The module that has its object may be NULL. */
bool bpf_breakpoints_watch(struct bpf_breakpoints *breakpoints, struct bpf_data *data,
			   const u64_vec *addresses, const struct module *module);

#endif
