/* The kernel's own forms of an argument, such as +8(%di), as terms. */
#ifndef QUERY_EXPR_KERNEL_FORMS_H
#define QUERY_EXPR_KERNEL_FORMS_H

#include "query/sites/site.h"
#include "query/term/term.h"

#define NO_RESULT_HERE "$retval exists only in a return probe; add %%return to the function"
#define TEXT_IS_NO_ADDRESS "%s is text, not an address"

/*
 * NULL if the kernel would refuse the form, or take it but read it wrongly.
 * The site's module is NULL if there is no index. With `in_per_cpu`, @SYMBOL must be per-CPU data.
 */
const struct term *kernel_form_term(struct question *question, const struct site *site,
				    const struct expression *form, bool in_per_cpu);

#endif
