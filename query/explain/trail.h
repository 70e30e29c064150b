/* From the returns of a task's functions to the calls within which one error was returned. */
#ifndef QUERY_EXPLAIN_TRAIL_H
#define QUERY_EXPLAIN_TRAIL_H

#include "query/explain/returns.h"
#include "query/term/errnos.h"
#include "query/trace/trace.h"

/* A call that returned an error, or one between two such whose own return was not seen. */
struct failed_call {
	struct position function;
	int error;
	bool was_seen;

	struct position call; /* where its caller called it; without a symbol if not known */
	bool jumped;	      /* its caller ended by jumping to it, and so has its result */
	const char *went_on;  /* the last function that its caller then called; or NULL */

	VEC(const struct failed_call *) callees; /* that returned the same error, the last first */
	const struct failed_call *other;   /* if none did: the last callee, with another error */
	const struct failed_call *earlier; /* the last call anywhere before, with the same error */
	struct position last_call;	   /* its last call with a result, if known */
};

/* Follows the last callee with the error, as far as there is one. */
const struct failed_call *failed_call_innermost(const struct failed_call *call);

/* Set the first three, and leave the rest zero. */
struct trails {
	struct trace *trace;
	const struct probed_returns *probed;
	const struct position *top; /* the function whose failures count; NULL for system calls */

	VEC(struct thread_returns *) threads;
};

void trails_free(struct trails *trails);

/* Takes a hit of the probed returns. */
void trails_add(struct trails *trails, const struct hit *hit);

/* Gives a time between the end of a thread's last system call but one, and the start of its last.
 */
uint64_t trails_call_began(struct trails *trails, uint32_t pid);

/* How the failure that is asked for came about. */
enum trail_end {
	TRAIL_OF_TOP,	 /* it is that of the system call or the `top` that has just returned */
	TRAIL_OF_THREAD, /* it is the thread's last return with the error */
	TRAIL_OF_ANY_THREAD,
};

/* Gives NULL if there is no such return. */
const struct failed_call *trails_follow(struct trails *trails, uint32_t pid, int error,
					enum trail_end end, struct arena *arena);

#endif
