/* The last part of a search: which line of the error's origin decided. */
#ifndef QUERY_EXPLAIN_LINE_SEARCH_H
#define QUERY_EXPLAIN_LINE_SEARCH_H

#include "query/explain/search.h"

/* The search has its origin and error, and a run left. */
bool search_find_line(struct search *search);

#endif
