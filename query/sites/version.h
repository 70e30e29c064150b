/* Whether a source file is the version that an index was made from. */
#ifndef QUERY_SITES_VERSION_H
#define QUERY_SITES_VERSION_H

#include "query/store/question.h"

/* What the index has on a line that cannot hold it, as a clause for people. NULL if nothing. */
const char *source_contradiction(struct question *question, struct store *store, uint32_t file,
				 const string_vec *lines);

#endif
