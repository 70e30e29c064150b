/* The last runs of --why, which step through the functions that can have made the error. */
#ifndef QUERY_EXPLAIN_LINE_SEARCH_H
#define QUERY_EXPLAIN_LINE_SEARCH_H

#include "query/explain/search.h"

/* Gives the search its `stepping`, or for a notrace origin the answer its `steps`, if the failure
 * comes again. */
bool search_find_line(struct search *search);

#endif
