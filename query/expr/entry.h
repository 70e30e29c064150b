/* $entry(): a number that is computed at a function's entry, and kept for its return. */
#ifndef QUERY_EXPR_ENTRY_H
#define QUERY_EXPR_ENTRY_H

#include "query/expr/operators.h"

/* Replaces a value at the entry with what the return has of it. */
bool entry_save(const struct operation *operation, struct value *value);

#endif
