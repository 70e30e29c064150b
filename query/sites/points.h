/* From a probe point to its sites. */
#ifndef QUERY_SITES_POINTS_H
#define QUERY_SITES_POINTS_H

#include "query/sites/site.h"

enum purpose {
	FOR_HITS,
	FOR_VALUES,  /* an unoptimised function's entry moves past the stores of its parameters */
	FOR_LISTING, /* the same, but with no limit, and a notrace function only gets a warning */
};

/*
 * Gives at least one site, or fails. The kernel will take each, only in a trace do two of one
 * function share an address, and whatever will be missed has been warned of.
 * Those of one function come together, by address. The point becomes the one that was meant: the
 * first of its alternatives that the kernel has, and a label if MODULE:FUNC has turned out to be
 * one.
 */
bool point_sites(struct question *question, struct probe_point *point, enum purpose purpose,
		 site_vec *sites);

#endif
