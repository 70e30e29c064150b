/* The sites of CALLER/CALLEE, and of CALLER/CALLEE%return. */
#ifndef QUERY_SITES_CALL_POINTS_H
#define QUERY_SITES_CALL_POINTS_H

#include "query/sites/functions.h"

/*
 * Adds a site for each call that the caller's own source makes, in every copy of the caller, or
 * fails. They are not yet checked or merged.
 */
bool call_sites(struct question *question, const struct named_function *caller,
		const struct probe_point *point, site_vec *sites);

#endif
