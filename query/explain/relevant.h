/* Of the functions that a survey saw, those whose errors can have reached the failure. */
#ifndef QUERY_EXPLAIN_RELEVANT_H
#define QUERY_EXPLAIN_RELEVANT_H

#include "query/decode/addresses.h"
#include "query/explain/failures.h"

struct relevant {
	called_function_vec functions; /* the nearest to the system call first */
	position_vec call_sites;       /* of all the calls that it saw */
	struct position entry;	       /* of the system call; without a symbol if none ran */
	bool is_stub;		       /* a stub ran, as the kernel lacks the call */
};

/* `top` is the function whose failure it is, or NULL. The result is in the question's arena. */
struct relevant relevant_functions(struct question *question, struct addresses *addresses,
				   const struct failure *failure, const struct position *top);

#endif
