/* The failures of one run, put together from the hits of its reports. */
#ifndef QUERY_EXPLAIN_FAILURES_H
#define QUERY_EXPLAIN_FAILURES_H

#include "query/explain/reports.h"
#include "query/explain/surveyed.h"
#include "query/explain/trail.h"

/* Why a system call failed, if no function returned its error. */
enum failure_cause { CAUSE_RETURNED, CAUSE_SECCOMP, CAUSE_SIGNAL, CAUSE_NO_SUCH_CALL };

struct interruption {
	int signal;
	uint32_t sender;  /* 0 if no process sent it */
	bool restartable; /* SA_RESTART would have restarted the call */
};

/* An error that was put into an object, for a later call to read. */
struct stored_error {
	const char *object; /* "socket" or "file" */
	uint64_t address;
	int error;
	VEC(struct position) callers; /* of the function that reported it, outward */
};

/* It must not be moved. All that it points to is in its arena. */
struct failure {
	enum report_kind kind;
	uint64_t time;
	uint32_t pid, thread; /* the second is its id outside any namespace */
	struct bytes task;
	int error;
	const char *call; /* a system call, a function, "netlink" or "io_uring"; or NULL, with: */
	int number;
	bool is_32_bit;
	const char *entry; /* the symbol that the table of system calls has for it, or NULL */
	bool has_filter;   /* of seccomp */
	const char *path;  /* that it was about, or NULL */

	enum failure_cause cause;
	struct interruption interruption;
	string_vec words;		  /* the kernel's own */
	const struct stored_error *store; /* or NULL */
	uint64_t said_before;		  /* bytes that the program had written to standard error */

	/* Whoever has more to tell sets these. */
	struct call_list calls;
	const struct failed_call *returns; /* or NULL */
	bool is_apart;			   /* those were not seen to lead to its report */

	struct arena arena[1];
};

/* The failures of one call with one error and origin. */
struct failure_count {
	const char *call;
	const char *origin; /* or NULL */
	int error;
	uint64_t count;
};

/* Set `question`, and leave the rest zero. They must not be moved. */
struct failures {
	struct question *question;
	VEC(struct failure *) kept; /* in order; the oldest of the routine ones make way */
	VEC(struct failure_count) counts;
	bool has_workers; /* io_uring has used some */

	/* The last that the program wrote to standard error, and how much came before that. */
	char said[8192];
	uint64_t said_size, said_dropped;

	VEC(struct logged_text *) logged;
	VEC(struct kept_store *) stores;
};

void failures_free(struct failures *failures);

/* Takes a report's hit. Gives the failure if it is a new one, for failures_complete(); else NULL.
 */
struct failure *failures_take(struct failures *failures, enum report_kind kind,
			      const struct hit *hit);

/* Counts a failure, and adds what its thread has logged since the system call began. */
void failures_complete(struct failures *failures, struct failure *failure, uint64_t began);

/* Takes a failure out of `kept`. The caller must then free it. */
void failures_release(struct failures *failures, const struct failure *failure);
void failure_free(struct failure *failure);

/* Gives the name of the system call that failed, or else its number. */
const char *failure_call_name(const struct failure *failure, struct arena *arena);

/* Whether programs commonly get such a failure and go on. */
bool failure_is_routine(const struct failure *failure);

#endif
