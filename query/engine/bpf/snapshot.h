/* Values of the running kernel, read once and without a probe. */
#ifndef QUERY_ENGINE_BPF_SNAPSHOT_H
#define QUERY_ENGINE_BPF_SNAPSHOT_H

#include "query/decode/addresses.h"
#include "query/decode/datum.h"
#include "query/show/display.h"

struct snapshot {
	struct datum value;
	const char *c_type; /* or "" */
	bool of_task;	    /* the value depends on the running task, which is probedex */
	bool of_cpu;	    /* the value depends on the CPU that read it, which is `cpu` */
	uint32_t cpu;
};

/* The back end must be BPF. The argument's names are those of -m's module and of vmlinux. */
bool snapshot_take(struct question *question, struct addresses *addresses,
		   const struct argument *argument, struct snapshot *snapshot);

/* Computes terms in this process. Fails for a NULL term, and with ERROR_UNAVAILABLE at a fault. */
bool snapshot_numbers(struct question *question, const struct kernel *kernel, struct range per_cpu,
		      term_vec terms, u64_vec *numbers);

/*
 * A __percpu pointer is an offset from the address of vmlinux's per-CPU section. Most lead nowhere,
 * but those of the kernel's first chunk look like pointers into that section or what follows it.
 * This gives their range. It is empty if the section is at 0, or if the kernel does not tell.
 */
struct range snapshot_per_cpu(struct question *question, const struct kernel *kernel);

#endif
