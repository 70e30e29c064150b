/* The variables outside any function: those of a site's unit, then those of the build. */
#ifndef QUERY_SCOPE_GLOBALS_H
#define QUERY_SCOPE_GLOBALS_H

#include "query/sites/symbols.h"
#include "query/term/location.h"
#include "query/types/types.h"

/* A variable as one site sees it. */
struct found_variable {
	const struct variable *variable;
	bool local;
	struct typed typed;
	struct storage storage;
};

/* A site outside any function, as that of --print, has no file, and sees the names of all. */
static inline bool site_hides_private_names(const struct site *site)
{
	return *site->function;
}

/* A type of the site's index, as the site's unit sees it. */
static inline struct typed site_typed(const struct site *site, uint32_t type)
{
	return (struct typed){ .store = site->module->store,
			       .type = type,
			       .unit = ref_make(site->module->number, site_unit(site)) };
}

/* Adds the nearest files that have a variable of this name, whether the site sees it or not. */
void global_homes(struct question *question, const struct site *site, const char *name,
		  string_vec *homes);

/* As variable_find(), without the locals. */
bool global_find(struct question *question, const struct site *site, const char *name,
		 struct found_variable *found);

/* What the site's own unit defines or declares, or NULL. */
const struct variable *unit_global(const struct site *site, const char *name);

/* An `extern` variable is where the linker, or the module loader, would find its name. */
struct storage storage_of_extern(struct question *question, const struct site *site,
				 const char *name);

/* How near a module is to a site's: 2 for its own, 1 for vmlinux, 0 for another. */
int module_nearness(const struct site *site, const struct module *module);

#endif
