/* Fetches that the user wrote in the kernel's own syntax. */
#ifndef QUERY_RESOLVE_RAW_H
#define QUERY_RESOLVE_RAW_H

#include "query/resolve/site.h"

/*
 * Refuses what the kernel would refuse, and what it would take but read wrongly.
 * The site's module is NULL if there is no index.
 */
bool raw_check(struct query *query, const struct site *site, const struct argument *argument);

/* Whether a fetch is text in itself, as $comm is. */
bool raw_is_text(const char *fetch);

/* Whether the kernel has a type and takes it on such a fetch. */
bool raw_check_format(struct query *query, const char *fetch, const struct format *format);

#endif
