/*
 * What probedex itself needs of the kernel's structures is written in C, and resolved against the
 * index as a user's expression is. So no offset of any kernel is built in.
 */
#ifndef QUERY_EXPR_SNIPPETS_H
#define QUERY_EXPR_SNIPPETS_H

#include "query/expr/resolve.h"

struct snippets {
	struct question *question;
	struct site site;
	named_value_vec names;
};

/* With the types and globals of vmlinux, which must be indexed. */
struct snippets snippets_of_kernel(struct question *question);

/* Makes a name mean a term, as an unsigned long. */
void snippets_define(struct snippets *snippets, const char *name, const struct term *term);

/* The value of an expression, extended to 64 bits. NULL if this kernel has no such thing. */
const struct term *snippet_term(struct snippets *snippets, const char *text);

#endif
