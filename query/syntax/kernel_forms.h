/* The fetch arguments of the kernel's own syntax, which may stand in an expression. */
#ifndef QUERY_SYNTAX_KERNEL_FORMS_H
#define QUERY_SYNTAX_KERNEL_FORMS_H

#include "query/syntax/expression.h"

/* NULL on failure. `depth` is how deep the expression has nested so far. */
const struct expression *kernel_form_scan(struct scanner *scanner, unsigned depth);

/* Fails if an expression may not nest so deep. */
bool nesting_check(const struct scanner *scanner, unsigned depth);

#endif
