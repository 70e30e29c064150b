/* $call.NAME: what a call passes for a parameter of its callee. */
#ifndef QUERY_EXPR_PASSED_H
#define QUERY_EXPR_PASSED_H

#include "query/expr/value.h"

/* Fails with ERROR_NOT_FOUND if the callee has no such parameter. */
bool passed_value(struct question *question, const struct site *site, const char *name,
		  struct value *value);

#endif
