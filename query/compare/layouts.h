/* How a type's layout differs between two kernels. */
#ifndef QUERY_COMPARE_LAYOUTS_H
#define QUERY_COMPARE_LAYOUTS_H

#include "query/compare/compare.h"

/* The verdict is broken if only the old kernel has the type. Fails if the name is none, or neither
 * has it. */
bool layout_compare(const struct kernel_pair *kernels, const char *text,
		    struct comparison *comparison);

#endif
