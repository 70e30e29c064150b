/* What pairs the hits of --from and --to. */
#ifndef QUERY_PLAN_SPAN_KEYS_H
#define QUERY_PLAN_SPAN_KEYS_H

#include "query/plan/sites.h"

/* Gives a `key` to the sites of the starts, or of the ends. With NULL for `text`, it is the task.
 */
bool span_keys_plan(struct question *question, const char *text, bool of_ends,
		    traced_site_vec *sites);

/* Gives all 64 bits of an integer or a pointer, and NULL for any other value. */
const struct term *span_number_of(struct question *question, const struct site *site,
				  const struct traced_argument *traced);

#endif
