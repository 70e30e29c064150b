/* The calls in machine code: those that a function makes, and those that lead to it. */
#ifndef QUERY_SITES_CALLS_H
#define QUERY_SITES_CALLS_H

#include "query/sites/site.h"

struct call {
	uint64_t address; /* of the call instruction, in the caller's module */
	bool tail, indirect;
	bool returns;		     /* it is no call, but the way out of a notrace function */
	const char *callee;	     /* its symbol; NULL if indirect */
	const struct module *module; /* the callee's; NULL if indirect or not indexed, and else: */
	uint64_t target;
	const char *static_call; /* the name of one, which is indirect; or NULL */
};

typedef VEC(struct call) call_vec;

/*
 * Adds the calls of the machine code of the function that holds an address, its cold parts
 * included, by address. Fails, saying to index again, if the index lacks the module's calls.
 */
bool calls_of(struct question *question, const struct module *module, uint64_t address,
	      call_vec *calls);

/* The same for the function that holds a site. */
bool calls_in(struct question *question, const struct site *site, call_vec *calls);

/* Adds a notrace function's return instructions. Fails, with a clause, unless it has only those. */
bool returns_of(struct question *question, const struct module *module, uint64_t address,
		u64_vec *returns);

/*
 * Whether the instruction at a site is a call, in which a task may stay for any time. It is taken
 * for one if the index does not know.
 */
bool site_may_call(struct question *question, const struct site *site);

/* Whether other modules could call any of these entries. */
bool can_be_imported(const struct module *module, const u64_vec *targets);

/* Adds a module's calls of some sorted entries of `owner`. Fails as calls_of() does. */
bool calls_to(struct question *question, const struct module *module, const struct module *owner,
	      const u64_vec *targets, call_vec *calls);

#endif
