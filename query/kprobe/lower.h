/* From a value to one fetch argument, exactly or not at all. */
#ifndef QUERY_KPROBE_LOWER_H
#define QUERY_KPROBE_LOWER_H

#include "query/kprobe/fetch.h"
#include "query/show/formatted.h"

/* The error is ERROR_UNAVAILABLE if no fetch argument gives that value at this site. */
bool fetch_lower(struct question *question, const struct site *site,
		 const struct formatted *formatted, struct fetch *fetch);

#endif
