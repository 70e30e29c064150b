/* The sites that the kernel would refuse, and what to try in their place. */
#ifndef QUERY_SITES_REFUSED_H
#define QUERY_SITES_REFUSED_H

#include "query/sites/functions.h"

bool sites_are_notrace(const site_vec *sites);

/*
 * Warns of the sites that it drops, and fails if it drops all. `what` names the point. Unless
 * `function` is NULL, the error suggests its callers and callees, which takes a search.
 */
bool sites_drop_refused(struct question *question, const char *what,
			const struct named_function *function, site_vec *sites);

/* Whether a return probe at the site of this symbol could hang the kernel during a trace. */
bool return_may_deadlock(struct question *question, const struct site *site, const char *symbol);

#endif
