/* The access that faulted, in the words of C. */
#ifndef QUERY_OOPS_ACCESS_H
#define QUERY_OOPS_ACCESS_H

#include "query/oops/operand.h"
#include "query/oops/variables.h"

struct access {
	bool writes;
	const char *expression; /* such as skb->dev */
	string_vec others;	/* that have some of the same bytes, as in a union */
	struct datum pointer;	/* the variable that it starts from */
};

/* False unless a variable in the operand's base register points to an object that has it. */
bool access_of(struct question *question, const frame_values_vec *frames,
	       const struct memory_operand *operand, struct access *access);

#endif
