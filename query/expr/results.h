/* What a function returns, at the site of a return probe. */
#ifndef QUERY_EXPR_RESULTS_H
#define QUERY_EXPR_RESULTS_H

#include "query/expr/value.h"

/*
 * The value of $retval. The error is ERROR_UNAVAILABLE if the register may not hold the result,
 * unless `raw` asks for whatever a clone leaves there.
 */
bool result_value(struct question *question, const struct site *site, bool raw,
		  struct value *value);

#endif
