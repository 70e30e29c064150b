/* What else in a function's machine code an error may have come from, whatever its source says. */
#ifndef QUERY_EXPLAIN_SUSPECTS_H
#define QUERY_EXPLAIN_SUSPECTS_H

#include "query/explain/origin.h"

struct suspects {
	string_vec unseen;     /* callees whose errors would not have shown */
	position_vec unprobed; /* those of them whose returns had no probe */
	string_vec inlined; /* functions of .c files that were inlined, and can return an error */
	bool indirect;	    /* it calls through a pointer, and not all that ran was probed */
	bool blind;	    /* it makes calls during which the kernel runs no BPF program */
	bool stored;	    /* it reads an error that is kept in a socket, a request or a file */
	const char *last_callee; /* of its last call with a result; NULL if unknown or indirect */
};

struct suspects suspects_of(struct question *question, const struct origin *origin,
			    const struct probed_returns *probed);

/* Whether a scope is one of `inlined`. */
bool is_inlined_suspect(struct question *question, const struct examined_body *body,
			uint32_t scope);

#endif
