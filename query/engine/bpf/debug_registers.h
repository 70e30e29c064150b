/*
 * The CPU's debug registers, through perf's breakpoint events. Only files hold those, so they go
 * with the process, however that ends.
 */
#ifndef QUERY_ENGINE_BPF_DEBUG_REGISTERS_H
#define QUERY_ENGINE_BPF_DEBUG_REGISTERS_H

#include "query/sites/breakpoints.h"
#include "query/target/kernel.h"

/* Gives NULL if a trace may use debug registers, and else why not. */
const char *why_no_debug_registers(const struct kernel *kernel, struct question *question);

/* How many are free on every CPU. If none is, the error says why. */
unsigned debug_registers_count(struct question *question);

/* What one register catches: writes to `length` bytes, or with 0 the instruction at the address. */
struct trigger {
	uint64_t address;
	uint32_t length;
	int cpu;		     /* or -1 for all */
	const struct module *module; /* that has the address, if one is known to */
};

struct armed {
	int file;
	const struct module *module;
};

typedef VEC(struct armed) armed_vec;

/* Has a loaded program run at each hit, and adds what it opens, after a failure too. */
bool trigger_arm(struct question *question, struct trigger trigger, int program, armed_vec *armed);

/* Splits an object into pieces that registers can watch. Gives their number, even if too many. */
unsigned triggers_for_writes(uint64_t address, uint32_t size,
			     struct trigger triggers[DEBUG_REGISTERS]);

/* How often they have been hit, whether or not the program ran. */
uint64_t armed_hits(const armed_vec *armed);

/* Stops those in a module. True if there were any. */
bool armed_stop_module(armed_vec *armed, const struct module *module);

void armed_close(armed_vec *armed);

#endif
