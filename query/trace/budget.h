/*
 * The budget: how much of the kernel's memory a trace may take. Nothing else limits that. Much of
 * it is charged to no cgroup, and grows with the CPUs that the machine could have, of which a small
 * virtual machine often reports 128.
 */
#ifndef QUERY_TRACE_BUDGET_H
#define QUERY_TRACE_BUDGET_H

#include "query/kernel/kernel.h"
#include "query/store/question.h"

struct trace_options;

/* What a trace may take, and the facts of the machine that its needs depend on. */
struct budget {
	uint64_t bytes;
	const char *origin; /* says why it is that much */
	uint64_t possible_cpus, online_cpus, threads, page;
	bool pools_per_cpu; /* each CPU's part of a pool of return slots can list them all */
	bool wide_pool;	    /* a link on the returns of many functions has such a pool */
	bool event_files;   /* each event has its files in memory, in every instance */
};

/* Where no kernel is to be seen, as in a dry run, it is that of a machine with one CPU. */
struct budget budget_of(const struct kernel *kernel, struct question *question,
			const struct trace_options *options);

/* What an engine is about to put into the kernel. */
struct demand {
	uint64_t kprobes; /* with those on returns, which are: */
	uint64_t return_probes;
	uint64_t events;
	uint64_t wide_functions;
	uint64_t programs, instructions;
	uint64_t tables; /* bytes of maps, or of an instance */
	uint64_t files;	 /* that probedex keeps open for all this */

	uint64_t buffers, buffer_bytes; /* how many there are, and the size of each */
	uint32_t max_active;		/* of each return probe; budget_fit() sets it */
};

/*
 * Halves the buffers and the room of return probes until the demand fits, unless the user has set
 * them. Fails with ERROR_LIMIT, and the ways to need less, if it still does not. It notes the
 * estimate.
 */
bool budget_fit(const struct budget *budget, const struct trace_options *options,
		struct demand *demand, struct question *question);

/* Fails as budget_fit() would for so many kprobes, before anything is compiled for them. */
bool budget_allows_kprobes(const struct budget *budget, uint64_t kprobes,
			   struct question *question);

/* The bytes that a link on the returns of so many functions takes. */
uint64_t budget_wide_bytes(const struct budget *budget, uint64_t functions);

/* As "12.5 MiB". */
const char *mebibytes(uint64_t bytes, struct arena *arena);

#endif
