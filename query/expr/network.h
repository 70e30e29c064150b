/* The network address that a value is, holds or points to. Its bytes are in the network's order. */
#ifndef QUERY_EXPR_NETWORK_H
#define QUERY_EXPR_NETWORK_H

#include "query/expr/operators.h"
#include "query/syntax/network.h"

/* Replaces the value with one whose first `size` bytes are the address. */
bool network_find(const struct operation *operation, unsigned size, struct value *value);

/* The address that network_find() gave, cut into numbers: 10.1.2.3 is the one number 0x0a010203. */
typedef VEC(struct integer) integer_vec;
bool network_numbers(struct question *question, const struct value *found, unsigned size, bool user,
		     integer_vec *numbers);

/* Replaces the value with the result of comparing it with an address. */
bool network_compare(const struct operation *operation, enum binary_operator op,
		     struct value *value, const struct network_address *address);

#endif
