/* The value of an integer or a character as it is written, with the type that C gives it. */
#ifndef QUERY_EXPR_LITERALS_H
#define QUERY_EXPR_LITERALS_H

#include "query/expr/operators.h"

bool literal_value(struct question *question, const struct site *site,
		   const struct expression *node, struct value *value);

#endif
