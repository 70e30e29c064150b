/* A location expression, for people who know DWARF. */
#ifndef QUERY_OUTPUT_EXPRESSION_H
#define QUERY_OUTPUT_EXPRESSION_H

#include "schema/base/bytes.h"

/* "breg3 8, stack_value": DWARF's names without DW_OP_. `base` makes addresses link-time ones. */
const char *expression_text(struct bytes expression, uint64_t base, struct arena *arena);

#endif
