/* The events by which --why learns of failures, and of what goes with them. */
#ifndef QUERY_EXPLAIN_REPORTS_H
#define QUERY_EXPLAIN_REPORTS_H

#include "query/events/event.h"
#include "query/trace/hit.h"

/* reports.c has the values that the hits of each have. */
enum report_kind {
	/* These are failures. */
	REPORT_SYSTEM_CALL,
	REPORT_FUNCTION,
	REPORT_NETLINK,
	REPORT_COMPLETION,
	REPORT_SOCKET_ERROR, /* a program asks for SO_ERROR */

	REPORT_SIGNAL,	       /* a handler is about to run */
	REPORT_LOGGED,	       /* by printk() */
	REPORT_MOUNT_MESSAGE,  /* for a program that uses fsopen() */
	REPORT_WORKER,	       /* io_uring hands a request to one */
	REPORT_SOCKET_STORE,   /* any task has stored an error in a socket, */
	REPORT_WRITE_BACK,     /* or in a file */
	REPORT_STANDARD_ERROR, /* the program writes there */
	REPORT_NONE,
};

/* Start with all zeros. */
struct reports {
	const event_vec *events;
	VEC(struct report_event {
		uint32_t number;
		enum report_kind kind;
	}) own;
};

/* Adds a report's event, with the values that this kernel has. False if it lacks the event. */
bool reports_add(struct question *question, struct reports *reports, enum report_kind kind,
		 event_vec *events);

/* Adds the event of REPORT_FUNCTION, which is the return of a function with an error. */
bool reports_add_function(struct question *question, struct reports *reports,
			  const struct position *function, event_vec *events);

enum report_kind report_of(const struct reports *reports, const struct hit *hit);

#endif
