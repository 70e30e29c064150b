/* What a name or a $ form means at a site: a variable, a constant, the result or the task. */
#ifndef QUERY_EXPR_NAMES_H
#define QUERY_EXPR_NAMES_H

#include "query/expr/operators.h"

/* The error is ERROR_NOT_FOUND only if the name means nothing there. */
bool name_value(struct question *question, const struct site *site, const char *name,
		struct value *value);

/* Whether a bare name means $retval at the site. */
bool name_is_result(struct question *question, const struct site *site, const char *name);

/* The value of a variable that has been found at the site. In a return probe, it is the entry's. */
struct value variable_value(struct question *question, const struct site *site,
			    const struct found_variable *found);

/* `in_per_cpu` lets @SYMBOL name per-CPU data. */
bool kernel_form_value(struct question *question, const struct site *site,
		       const struct expression *form, bool in_per_cpu, struct value *value);

/* $duration is the time since the start of a span, or else since the entry of the function. */
bool duration_value(struct question *question, const struct site *site, enum event_role role,
		    struct value *value);

/* The integer for a fact about a hit, such as CONTEXT_PID. The task itself is no integer. */
struct value context_value(struct question *question, enum context context, const char *name);

/* The address of a function. If there is none of that name, the error stays as it is. */
bool function_value(struct question *question, const struct site *site, const char *name,
		    struct value *value);

/*
 * Fails unless the bare name of a function may be compared with `other`. In count == size, the user
 * means a variable, though some file has a function of that name.
 */
bool function_suits(struct question *question, const struct site *site,
		    const struct value *function, const struct value *other);

#endif
