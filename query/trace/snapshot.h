/* Values of the running kernel, read once and without a probe. */
#ifndef QUERY_TRACE_SNAPSHOT_H
#define QUERY_TRACE_SNAPSHOT_H

#include "query/trace/addresses.h"
#include "query/trace/hit.h"

struct snapshot {
	struct datum value;
	const char *c_type; /* or "" */
	bool of_task;	    /* it depends on the running task, which is probedex */
	bool of_cpu;	    /* it depends on the CPU that it was read on: */
	uint32_t cpu;
};

/*
 * The question's back end must be BPF. The argument's names are those of -m's module and vmlinux.
 */
bool snapshot_take(struct question *question, struct addresses *addresses,
		   const struct argument *argument, struct snapshot *snapshot);

/*
 * The same for a value that is resolved already, at a site without code. `per_cpu` is from
 * snapshot_per_cpu().
 */
bool snapshot_read(struct question *question, struct addresses *addresses, struct range per_cpu,
		   const struct site *site, const struct display *display,
		   struct snapshot *snapshot);

/*
 * A __percpu pointer is an offset from the address of vmlinux's per-CPU section. Most lead nowhere,
 * but those of the kernel's first chunk look like pointers into that section or what follows it.
 * This gives their range. It is empty if the section is at 0, or if the kernel does not tell.
 */
struct range snapshot_per_cpu(struct question *question, const struct kernel *kernel);

#endif
