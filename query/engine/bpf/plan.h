/* The BPF engine's programs: one for each address, and one for each entry that saves values. */
#ifndef QUERY_ENGINE_BPF_PLAN_H
#define QUERY_ENGINE_BPF_PLAN_H

#include "query/engine/bpf/tasks.h"

struct bpf_probe {
	const struct site *site;
	struct kprobe_line line; /* without its names */
	struct assembler program;
	site_group sites; /* none for an entry */
	uint32_t entry;	  /* the number of the entry that it saves or reads, if there is one */
	u64_vec keys;	  /* its places in MAP_PROGRAMS, if it shares an event */
};

/* What the plan knows of one of the engine's sites. */
struct bpf_site {
	uint32_t size;	      /* of the fixed part of its records */
	uint32_t caller;      /* the offset of the return address if the entry saved it; else 0 */
	uint32_t start_stack; /* the offset of its key in MAP_STACKS, and its status; or 0 */
	uint64_t module_address; /* a number that changes when its module is loaded anew */
};

/* In the order in which they are attached. The newest runs first, and a return's must be last. */
enum link_kind { LINK_RETURNS, LINK_SAVERS, LINK_ENTRIES, LINKS };

struct bpf_link_plan {
	VEC(const struct site *) sites;
	u64_vec cookies;
};

struct bpf_plan {
	struct bpf_data data;
	struct bpf_tasks tasks;
	VEC(struct bpf_probe) probes;
	struct bpf_site *sites;
	bool has_tracepoints, has_breakpoints;
	bool counts;			   /* a tally is counted in the kernel */
	uint64_t seed;			   /* of its digests */
	uint32_t carried;		   /* by a span; 0 if there are none */
	VEC(struct assembler) dispatchers; /* one for each shared event */
	struct bpf_link_plan links[LINKS];
	VEC(const struct assembler *) linked; /* those of MAP_LINKED, from its second place on */
};

/* The plan must not be moved afterwards. */
bool bpf_plan_make(struct engine *engine, struct bpf_plan *plan);

#endif
