/* The values that go from the start of a span to its end. */
#ifndef QUERY_PLAN_SPANS_H
#define QUERY_PLAN_SPANS_H

#include "query/plan/options.h"
#include "query/plan/sites.h"

/*
 * Gives the sites of both ends their `key` and `carried`, and each end its start's arguments before
 * its own. For the options' `unpaired`, it adds an end with ATTACH_NOTHING for each start.
 */
bool spans_plan(struct question *question, const struct trace_options *options,
		traced_site_vec *sites);

#endif
