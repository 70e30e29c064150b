/* What the BPF engine does for each kind of attachment. */
#ifndef QUERY_ENGINE_BPF_ATTACHMENTS_H
#define QUERY_ENGINE_BPF_ATTACHMENTS_H

#include "query/engine/bpf/debug_registers.h"
#include "query/engine/bpf/plan.h"
#include "query/target/load_map.h"

/* What programs are attached with. Set the first three, and close `armed` after a failure too. */
struct attacher {
	struct bpf_objects *objects;
	const struct load_map *load_map;
	const u64_vec *many_returns;

	const struct kprobe_events *file; /* locked, while probes are attached */
	armed_vec armed;
	int watch_program, unpaired_program;
};

struct attachment_operations {
	/* Adds what the probe takes of the kernel. */
	void (*count)(const struct bpf_probe *probe, const struct budget *budget,
		      struct demand *demand);

	/* Gives the probe's line in the output of -n. */
	const char *(*describe)(struct arena *arena, const struct bpf_probe *probe);

	/* Loads its program and attaches that. A watch is armed later, by attacher_watch(). */
	bool (*attach)(struct attacher *attacher, const struct bpf_probe *probe);
};

/* ATTACH_LINK has none, since links.h attaches all such probes together. */
const struct attachment_operations *attachment_of(const struct bpf_probe *probe);

/* The module that has the object may be NULL. */
bool attacher_watch(struct attacher *attacher, struct bpf_data *data, const u64_vec *addresses,
		    const struct module *module);

#endif
