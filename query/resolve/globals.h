/* The variables outside any function: those of a site's unit, then those of the build. */
#ifndef QUERY_RESOLVE_GLOBALS_H
#define QUERY_RESOLVE_GLOBALS_H

#include "query/resolve/variables.h"

/* As variable_find(), without the locals. */
bool global_find(struct query *query, const struct site *site, const char *name,
		 struct located *located);

/* What the site's own unit defines or declares, or NULL. */
const struct variable *unit_global(const struct site *site, const char *name);

/* An `extern` variable is where the linker, or the module loader, would find its name. */
struct place place_of_extern(struct query *query, const struct site *site, const char *name);

#endif
