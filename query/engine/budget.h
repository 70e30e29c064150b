/* What a trace will take of the kernel's memory, and how it is made to fit its budget. */
#ifndef QUERY_ENGINE_BUDGET_H
#define QUERY_ENGINE_BUDGET_H

#include "query/plan/options.h"
#include "query/target/memory.h"

/* Gives the machine's budget, less what this command's earlier traces may have left. */
struct budget budget_of(const struct kernel *kernel, struct question *question,
			const struct trace_options *options);

/* What an engine is about to put into the kernel. */
struct demand {
	uint64_t kprobes; /* including the return probes */
	uint64_t return_probes;
	uint64_t events;
	uint64_t linked_entries, linked_returns; /* functions */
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
uint64_t budget_link_bytes(const struct budget *budget, uint64_t functions);

/* Whether such a link leaves room in the budget, and can wait for as many calls as a return probe.
 */
bool budget_suits_link(const struct budget *budget, uint64_t functions);

#endif
