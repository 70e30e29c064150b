/* The program that is traced. */
#ifndef QUERY_CLI_TRACE_CHILD_H
#define QUERY_CLI_TRACE_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "schema/base/error.h"

/* All zeros is none. */
struct child {
	pid_t pid;		/* 0 once it has ended, and: */
	int status;		/* as a shell gives it */
	bool released, running; /* running the program, or it has been */
	int failures;		/* a pipe, on which it says why it could not be run */
};

/* Forks a process that waits, and then runs the program at path with this mask of signals. */
bool child_start(struct child *child, const char *path, char **command, const sigset_t *mask,
		 struct error *error);

/* Lets it go on. Fails if the program cannot be run; the child then ends with 126 or 127. */
bool child_release(struct child *child, const char *name, struct error *error);

/* Whether it has ended, without waiting. */
bool child_ended(struct child *child);

/* Sends it a signal, unless that is 0, and waits for it. One that was never released is killed. */
void child_finish(struct child *child, int signal);

#endif
