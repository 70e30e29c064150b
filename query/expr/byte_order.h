/*
 * Numbers that are kept in the other byte order, as a __be16 is on x86. A trace shows such a value
 * in the host's order, and C computes with its bytes as they are in memory. So sin_port == 8080 has
 * two meanings, and is refused. An operation is taken only where the two agree, as in
 * sin_port == htons(8080), or where a call or a cast says which is meant.
 */
#ifndef QUERY_EXPR_BYTE_ORDER_H
#define QUERY_EXPR_BYTE_ORDER_H

#include "query/expr/operators.h"

/* Whether a name is that of htons() or its kin, and the call of one. */
bool byte_order_has_call(const char *name);
bool byte_order_call(const struct operation *operation, const char *name, struct value *value);

/* Fails if the value of this operand is in the other byte order. */
bool byte_order_check(const struct operation *operation, const struct expression *operand,
		      const struct value *value);

/* These do what operate_binary() and operate_choice() do for a node, or fail for the byte order. */
bool byte_order_binary(const struct operation *operation, const struct expression *node,
		       struct value *left, const struct value *right);
bool byte_order_choice(const struct operation *operation, const struct expression *node,
		       struct value *condition, const struct value *yes, const struct value *no);

#endif
