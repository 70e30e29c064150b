/*
 * Evaluates a location expression without a machine: where DWARF would read a
 * register or memory, the result says so. Every operation is accounted for, so
 * a result is exact or says why there is none.
 */
#ifndef QUERY_TERM_LOCATION_H
#define QUERY_TERM_LOCATION_H

#include "query/sites/site.h"
#include "query/term/storage.h"

/* The expression's addresses are in `module`; its registers and frame are the site's. */
struct storage location_storage(struct question *question, const struct site *site,
				const struct module *module, struct bytes expression);

/* The canonical frame address, which tells one call from another; NULL if it is not known. */
const struct term *frame_address(struct arena *arena, const struct site *site);

/* The location that a binding has at a point, or NULL. */
const struct location *location_at(const struct binding *binding, struct view_address point);

#endif
