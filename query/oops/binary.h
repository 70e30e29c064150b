/* Files that people give to --decode, and that are no logs. */
#ifndef QUERY_OOPS_BINARY_H
#define QUERY_OOPS_BINARY_H

#include "schema/base/bytes.h"

/*
 * Looks for the start of such a file at the start of each line, since it may follow a log in one
 * stream. Gives the number of bytes before it, and sets `*advice` to a clause that says what it is
 * and how to get a log from it. If there is none, it gives the size and sets NULL.
 */
size_t binary_find(struct bytes input, bool starts_line, const char **advice);

/* The advice for a file of no known format whose first bytes are not text; or NULL. */
const char *binary_advice_for_start(struct bytes start);

#endif
