/* Sites in notrace code, which the CPU's few debug registers can catch where kprobes cannot. */
#ifndef QUERY_SITES_BREAKPOINTS_H
#define QUERY_SITES_BREAKPOINTS_H

#include "query/sites/site.h"

enum { DEBUG_REGISTERS = 4 };

/* What one program is attached to. Sites at one address share that. */
struct breakpoint {
	const struct module *module;
	uint64_t address;
	enum { BREAK_AT_SITE, BREAK_AT_RETURN, BREAK_AT_ENTRY } role;
};

/* The debug registers of one trace. Set the first two members, and leave the rest zero. */
struct debug_registers {
	/* How many are free on every CPU. If none is, the question's error says why. */
	unsigned (*count_free)(const void *context, struct question *question);
	const void *context;

	bool counted;
	unsigned free, used;
	const char *why_none;
	struct breakpoint taken[DEBUG_REGISTERS];
};

/* How many registers the question has left. If none, its error says why. */
unsigned registers_left(struct question *question);

/* Whether only notrace keeps kprobes away from the site, and a breakpoint is safe there. */
bool site_suits_breakpoint(const struct site *site);

/* Whether it suits one, and the question has registers to give. */
bool site_takes_breakpoint(struct question *question, const struct site *site);

/* The site's own address, or for a return those of its instructions. */
bool breakpoint_addresses(struct question *question, const struct site *site, u64_vec *addresses);

/*
 * Takes registers for all the sites that are marked as breakpoints, or for none. The error then
 * says why, and what to do. With `entries`, a return gets one more, to keep values from its entry.
 */
bool breakpoints_claim(struct question *question, const site_vec *sites, bool entries);

#endif
