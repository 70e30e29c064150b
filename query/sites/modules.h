/* Choosing among the modules that have a name. Here vmlinux counts as a module. */
#ifndef QUERY_SITES_MODULES_H
#define QUERY_SITES_MODULES_H

#include "query/store/question.h"

/* Finds a module by its name or path, as a user gives it. */
const struct module *module_find(struct question *question, const char *typed);

/* The same for a name that may be NULL, as that of -m. False if it is given and not indexed. */
bool module_if_named(struct question *question, const char *typed, const struct module **module);

/* The name in MODULE:FUNC, or else that of -m, or else NULL. */
const char *point_module(const struct question *question, const struct probe_point *point);

/* Adds the modules that references lead into, each once, unless a later index has their name. */
void modules_add(struct question *question, module_vec *modules, struct store *store,
		 const u64_vec *refs);

/*
 * Chooses among the modules that have `what`, of which there must be at least one. It takes the one
 * that the user has `typed`, or else vmlinux, the only one, or the only loaded one. NULL if that
 * decides nothing.
 */
const struct module *module_choose(struct question *question, const module_vec *modules,
				   const char *typed, const char *what);

/* Warns that other modules than the chosen one have `what` too, unless the user chose. */
void module_warn_of_others(struct question *question, const module_vec *modules, const char *typed,
			   const struct module *chosen, const char *what);

/* Warns if the indexer could not read all of the module's DWARF. */
void module_warn_of_gaps(struct question *question, const struct module *module);

/* Warns if the index does not know which lines are unsure. The address is near those lines. */
void module_warn_if_unchecked(struct question *question, const struct module *module,
			      uint64_t address);

#endif
