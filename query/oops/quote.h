/* The source text of the place where a kernel stopped. */
#ifndef QUERY_OOPS_QUOTE_H
#define QUERY_OOPS_QUOTE_H

#include "query/sites/position.h"

/*
 * For each frame of a position that an index has: the whole statement at its line, joined into one
 * line without comments, or "". The list is empty if there is none for any frame. The text is from
 * -s or from the index, and never from the working directory. A file of another version is warned
 * of.
 */
string_vec quote_position(struct question *question, const struct position *position);

#endif
