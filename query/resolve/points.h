/* From a probe point to its sites. */
#ifndef QUERY_RESOLVE_POINTS_H
#define QUERY_RESOLVE_POINTS_H

#include "query/resolve/site.h"

/*
 * Gives at least one site, or fails. The kernel will take each, no two of one
 * function share an address, and whatever will be missed has been warned of.
 * Those of one function come together, by address.
 *
 * With `for_variables`, an unoptimised function's entry is moved to where its
 * parameters have been stored.
 */
bool point_sites(struct query *query, const struct probe_point *point, bool for_variables,
		 site_vec *sites);

#endif
