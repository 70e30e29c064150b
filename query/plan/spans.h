/* What pairs the hits of --from and --to, and the values that go from the one to the other. */
#ifndef QUERY_PLAN_SPANS_H
#define QUERY_PLAN_SPANS_H

#include "query/plan/sites.h"

/*
 * Gives the sites of both ends their `key` and `carried`, and each end its start's arguments before
 * its own. `keys` has none, for the task; one; or one for each end.
 */
bool spans_plan(struct question *question, const string_vec *keys, traced_site_vec *sites);

#endif
