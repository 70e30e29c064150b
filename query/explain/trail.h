/* From the returns of a task's functions to the trail of one error. */
#ifndef QUERY_EXPLAIN_TRAIL_H
#define QUERY_EXPLAIN_TRAIL_H

#include "query/explain/returns.h"
#include "query/term/errnos.h"
#include "query/trace/trace.h"

/* A function that returned an error. */
struct link {
	struct position function;
	struct position call; /* of the next link; without a symbol if not known */
	int error;	      /* a positive errno; 0 if its return was not seen */
	const char *went_on; /* a function that it then called, and that did not fail so; or NULL */
};

/* One failure. Its links go from the outside in. Those after `origin` are of earlier errors. */
struct trail {
	uint64_t time;
	uint32_t pid;
	struct bytes task;
	const char *system_call; /* NULL if the first link is a function that the user named */
	VEC(struct link) links;
	uint32_t origin; /* the last link that returned this error */

	struct position last_call; /* the origin's last with a result; no symbol if unknown */
	const char *last_callee;   /* NULL if that was indirect */

	/* What else the error may have come from, if not from the origin's own lines: */
	string_vec unseen;  /* functions that it calls, whose errors would not have shown */
	string_vec inlined; /* those of its own file that were inlined into it */
	bool indirect;	    /* it calls through a pointer, and not everything was probed */
	bool blind;	    /* it makes calls during which the kernel runs no BPF program */
	bool stored;	    /* it reads an error that is kept in a socket, a request or a file */
	position_vec catchable; /* those of `unseen` that debug registers could catch */
	bool can_go_on;		/* some of `unseen` would take a probe */
};

/* The failures of one system call with one error and origin. */
struct failure_count {
	const char *system_call, *origin;
	int error;
	uint64_t count;
};

/* The trails must not be moved. */
struct trails {
	struct trace *trace;
	const struct probed_returns *probed;
	const struct position *start; /* the function whose failures count; NULL for system calls */
	int error;		      /* that is asked about; 0 for any */

	struct trail last; /* of those asked about; without links if there was none */
	VEC(struct failure_count) counts;

	VEC(struct thread_returns *) threads;
	struct arena arena[1], last_arena[1];
};

void trails_init(struct trails *trails, struct trace *trace, const struct probed_returns *probed,
		 const struct position *start, int error);
void trails_free(struct trails *trails);

/* True if the hit completes a failure that is asked about. */
bool trails_add(struct trails *trails, const struct hit *hit);

/* Fills in what else the last failure may have come from. */
void trails_conclude(struct trails *trails);

/* Whether the site's function is inlined, can return an error, and is not from a header. */
bool is_inlined_suspect(struct question *question, const struct site *site);

#endif
