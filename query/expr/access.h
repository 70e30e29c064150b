/* From a value to its parts and its address, and to its copies on each CPU. */
#ifndef QUERY_EXPR_ACCESS_H
#define QUERY_EXPR_ACCESS_H

#include "query/expr/operators.h"

/* These replace the value with the result. */
bool access_member(const struct operation *operation, const char *name, struct value *value);
bool access_arrow(const struct operation *operation, const char *name, struct value *value);

/* `index` is NULL for *. */
bool access_element(const struct operation *operation, const struct value *index,
		    struct value *value);

bool access_address(const struct operation *operation, struct value *value);

/* `cpu` is NULL for the one that hit the probe. The first takes an object, the second a pointer. */
bool access_per_cpu(const struct operation *operation, const struct value *cpu,
		    struct value *value);
bool access_per_cpu_pointer(const struct operation *operation, const struct value *cpu,
			    struct value *value);

/* A variable of the per-CPU section means this CPU's copy. Any other value stays as it is. */
void access_this_cpu(struct question *question, struct value *value);

#endif
