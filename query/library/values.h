/* A fetch argument as the library gives it. */
#ifndef QUERY_LIBRARY_VALUES_H
#define QUERY_LIBRARY_VALUES_H

#include "query/events/resolved.h"
#include "query/library/probedex.h"

/* `resolved` is NULL if the site has no value; then the caller says why. */
struct probedex_value *export_value(struct question *question, const char *name, const char *type,
				    const struct resolved *resolved);

#endif
