/*
 * What probedex itself needs of the kernel's structures is written in C, and resolved against the
 * index as a user's expression is. So no offset of any kernel is built in.
 */
#ifndef QUERY_VALUES_PHRASES_H
#define QUERY_VALUES_PHRASES_H

#include "query/values/resolve.h"

struct phrases {
	struct question *question;
	struct site site;
	named_value_vec names;
};

/* With the types and globals of vmlinux, which must be indexed. */
struct phrases phrases_of_kernel(struct question *question);

/* Makes a name mean a term, as an unsigned long. */
void phrases_define(struct phrases *phrases, const char *name, const struct term *term);

/* The value of an expression, extended to 64 bits. NULL if this kernel has no such thing. */
const struct term *phrase_term(struct phrases *phrases, const char *text);

#endif
