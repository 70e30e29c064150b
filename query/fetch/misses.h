/* Failures to fetch are remembered for some minutes, so that not every command waits for them. */
#ifndef QUERY_FETCH_MISSES_H
#define QUERY_FETCH_MISSES_H

#include "schema/base/bytes.h"

/* `question` is whatever decides the outcome: what was asked, of which servers, with which keys. */
bool miss_recall(const char *directory, struct bytes question, struct arena *arena,
		 struct error *error);
void miss_remember(const char *directory, struct bytes question, struct arena *arena,
		   const struct error *error);

#endif
