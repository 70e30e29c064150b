/*
 * Standard output and the signals that end a trace. They are waited for together,
 * so that a reader who has stalled cannot keep the probes in the kernel.
 */
#ifndef QUERY_TRACE_CONSOLE_H
#define QUERY_TRACE_CONSOLE_H

#include <signal.h>
#include <stdint.h>

#include "schema/base/error.h"
#include "schema/base/stream.h"

/* A console must not be moved. */
struct console {
	struct memory_stream *output; /* reaches standard output with console_flush() */
	bool regular; /* standard output is a file, which never makes a writer wait */

	sigset_t before; /* the signal mask before console_open() */
	int signals;
	int timer; /* for the alarm, or -1 */
	void (*alarm)(void *context);
	void *context;
	int interrupt;	    /* the signal that asked for the end, or 0 */
	bool from_terminal; /* the whole process group has had that signal */
	int failure; /* why output has ended: EPIPE, ETIMEDOUT after an interrupt, or the like */
};

bool console_open(struct console *console, struct memory_stream *output, struct error *error);

/* Must be called when standard output has become another file. */
void console_look(struct console *console);

/* Lets signals through again, but for those that it has taken. */
void console_close(struct console *console);

/* Calls a function after that long, from whichever wait or flush is then under way. */
void console_set_alarm(struct console *console, uint64_t nanoseconds, void (*alarm)(void *context),
		       void *context);

/* Returns early for a signal, a child's end or a closed pipe. */
void console_wait(struct console *console, int milliseconds);

void console_flush(struct console *console);

#endif
