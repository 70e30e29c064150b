/* The program that is traced. It runs as it would without probedex, and nothing else is traced. */
#ifndef QUERY_TRACE_CHILD_H
#define QUERY_TRACE_CHILD_H

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "schema/base/arena.h"

/* What a trace changes in this process, and a program that it runs must get as it was. */
struct inheritance {
	struct rlimit files, locked_memory;
	bool ignores_children; /* SIGCHLD */
};

struct inheritance inheritance_now(void);

/* Where execvp() would find a program, or else its name. */
const char *program_in_path(const char *name, struct arena *arena);

/* A child of all zeros stands for none. */
struct child {
	pid_t pid;     /* 0 once the child has ended */
	int status;    /* after the end, as waitpid() gives it */
	bool released; /* child_release() has been called */
	struct child_page *page;
};

/* Forks a process that waits, and then runs the program at path with this mask of signals. */
bool child_start(struct child *child, const char *path, char *const *command, const sigset_t *mask,
		 const struct inheritance *inheritance, struct error *error);

/* Lets the child go on. It sets its byte of `selected`, if given, just before the program runs. */
void child_release(struct child *child, uint8_t *selected);

/* The errno for which the program could not be run, or 0. */
int child_failure(const struct child *child);

/* Tells whether the child has ended, without waiting. */
bool child_ended(struct child *child);

/* Sends the child a signal, unless that is 0, and waits. A child never released is killed. */
void child_finish(struct child *child, int signal);

#endif
