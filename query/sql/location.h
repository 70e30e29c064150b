/* A location expression, for people who know DWARF. */
#ifndef QUERY_SQL_LOCATION_H
#define QUERY_SQL_LOCATION_H

#include "schema/base/bytes.h"

/* "breg3 8, stack_value": DWARF's names without DW_OP_. `base` makes addresses link-time ones. */
const char *location_text(struct bytes expression, uint64_t base, struct arena *arena);

#endif
