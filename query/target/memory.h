/*
 * The budget: how much of the kernel's memory one command may take. Nothing else limits that. Much
 * of it is charged to no cgroup, and grows with the CPUs that the machine could have, of which a
 * small virtual machine often reports 128.
 */
#ifndef QUERY_TARGET_MEMORY_H
#define QUERY_TARGET_MEMORY_H

#include "query/store/question.h"
#include "query/target/kernel.h"

enum { MIB = 1 << 20 };

/* What may be taken, and the facts of the machine that the needs depend on. */
struct budget {
	uint64_t bytes;
	const char *origin; /* says why it is that much */
	uint64_t possible_cpus, online_cpus, threads, page;
	bool pools_per_cpu;  /* each CPU's part of a pool of return slots can list them all */
	bool link_has_pool;  /* a link on the returns of many functions has such a pool */
	bool link_has_stack; /* such a link's program gets the stack pointer */
	bool event_files;    /* each event has its files in memory, in every instance */
};

/*
 * `given` is in bytes, or 0 for the default. Where no kernel is to be seen, as in a dry run, it is
 * that of a machine with one CPU.
 */
struct budget machine_budget(const struct kernel *kernel, struct question *question,
			     uint64_t given);

/* The bytes of a return probe's pool, which has a slot for each call that can wait at once. */
uint64_t pool_bytes(const struct budget *budget, uint64_t slots);

/* Fails with ERROR_LIMIT if the pools of so many added return probes would pass the budget. */
bool budget_allows_added_returns(const struct budget *budget, uint64_t probes,
				 struct question *question);

/* The least power of two that is not below the number. */
uint64_t power_of_two_from(uint64_t number);

/* Gives text such as "12.5 MiB". */
const char *mebibytes(uint64_t bytes, struct arena *arena);

#endif
