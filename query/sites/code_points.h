/* The sites of one point in the kernel's code, whose meaning has been settled. */
#ifndef QUERY_SITES_CODE_POINTS_H
#define QUERY_SITES_CODE_POINTS_H

#include "query/sites/points.h"

/* As point_sites(), but it takes no tracepoint, and none of the points that are in reserve. */
bool code_sites(struct question *question, const struct probe_point *point, enum purpose purpose,
		site_vec *sites);

#endif
