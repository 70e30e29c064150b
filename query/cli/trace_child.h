/* The program that is traced. It runs as it would without probedex, and nothing else is traced. */
#ifndef QUERY_CLI_TRACE_CHILD_H
#define QUERY_CLI_TRACE_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "query/cli/session.h"

/* All zeros is none. */
struct child {
	pid_t pid;     /* 0 once it has ended, and: */
	int status;    /* as a shell gives it */
	bool released; /* it has been let go on to the program */
	struct child_page *page;
};

/* Forks a process that waits, and then runs the program at path with this mask of signals. */
bool child_start(struct child *child, const char *path, char **command, const sigset_t *mask,
		 const struct inheritance *inheritance, struct error *error);

/* Lets it go on. As its last step before the program, it sets the byte `gate`, if that is not NULL.
 */
void child_release(struct child *child, uint8_t *gate);

/* Fails if the program could not be run. The child then ends with 126 or 127. */
bool child_ran(const struct child *child, const char *name, struct error *error);

/* Whether it has ended, without waiting. */
bool child_ended(struct child *child);

/* Sends it a signal, unless that is 0, and waits for it. One that was never released is killed. */
void child_finish(struct child *child, int signal);

#endif
