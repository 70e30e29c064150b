/* What a survey has seen each thread call, since its latest system call began. */
#ifndef QUERY_EXPLAIN_SURVEYED_H
#define QUERY_EXPLAIN_SURVEYED_H

#include "query/engine/tracefs/survey.h"

/* Both are addresses in the running kernel. The second is where the call returns to. */
struct called {
	uint64_t function, caller;
};

/* The calls of one thread, in no order. */
struct call_list {
	VEC(struct called) calls;
	uint64_t began; /* when its system call did; 0 if that was not seen */
	bool has_gaps;
};

/* Plan its survey, and leave the rest zero. */
struct surveyed {
	struct survey survey;
	VEC(struct thread_calls) threads;
	struct call_list of_rings; /* in the earlier system calls that submitted to io_uring */
};

/* Takes in the survey's records up to a time. */
void surveyed_catch_up(struct surveyed *surveyed, uint64_t until);

/* Copies a thread's calls. A request to io_uring may also have been run by an earlier call, or a
 * worker. */
struct call_list surveyed_copy(struct surveyed *surveyed, uint32_t thread, bool of_ring,
			       struct arena *arena);

#endif
