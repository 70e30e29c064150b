/* Finding functions by name or glob, and the sites where they are entered. */
#ifndef QUERY_SITES_FUNCTIONS_H
#define QUERY_SITES_FUNCTIONS_H

#include "query/sites/site.h"

/* All that has one name in one module. */
struct named_function {
	const char *name;
	const struct module *module;
	u64_vec functions; /* sorted numbers of its declarations; only those in SRC, with @SRC */
	u64_vec bodies;	   /* references to the bodies that are it, or inlined it */
	u64_vec symbols;   /* references to its symbols */
	const struct body **decoded; /* by number: those that a glob has decoded so far; or NULL */
	bool has_other_copies;	     /* functions_keep_own() has taken bodies from it */
};

typedef VEC(struct named_function) function_vec;

/* Gives at least one function, all of one module, or fails. */
bool functions_find(struct question *question, const struct probe_point *point,
		    function_vec *found);

/*
 * Takes from each function the bodies that only have inlined copies of it, and drops the functions
 * that then have no code. Gives the names of all that have lost something.
 */
string_vec functions_keep_own(struct question *question, function_vec *functions);

bool is_declaration_of(const struct named_function *function, uint32_t number);

/* How a function can be entered. One call passes exactly one site of `own` and `inlined`. */
struct entries {
	site_vec own; /* its body, clones and other symbols */
	site_vec inlined;
	site_vec parts; /* what the compiler split off, which only some calls reach */
};

void function_entries(struct question *question, const struct named_function *function,
		      struct entries *entries);

/* The entry of each body that is the function or has inlined it, or else of each of its symbols. */
site_vec function_starts(struct question *question, const struct named_function *function);

/* Adds the entries of one scope of a body, as function_entries() does. */
void scope_entries(struct question *question, const struct module *module, const struct body *body,
		   uint32_t scope, struct entries *entries);

#endif
