/* One run of probedex: its options and indexes, and how its answer and messages get out. */
#ifndef QUERY_CLI_SESSION_H
#define QUERY_CLI_SESSION_H

#include <stdio.h>
#include <sys/resource.h>

#include "query/cli/options.h"
#include "query/kernel/kernel.h"

/* Output that is held back until it is known to be whole. It must not be moved. */
struct answer {
	FILE *out;
	char *text;
	size_t size;
};

/* What a trace changes in this process, and a program that it runs must get as it was. */
struct inheritance {
	struct rlimit files, locked_memory;
	bool ignores_children; /* SIGCHLD */
};

/* It must not be moved. */
struct session {
	const struct options *options;
	struct kernel kernel;
	struct inheritance inheritance; /* if the command traces */
	struct indexes indexes;
	struct question question;
	struct answer *answer;
	FILE *out; /* of that answer, which reaches standard output only if the command succeeds */
	int original_output; /* standard output as it was before -o took its place, or 0 */
	const struct subject *subject; /* the line of a file that messages are about, or NULL */
};

/* It has no indexes until session_open(). */
void session_begin(struct session *session, const struct options *options);
void session_end(struct session *session);

/* Opens the indexes of -i, or else those that it finds, if any. */
bool session_open(struct session *session);

/* Gives what `work` gives, or fails if memory or file descriptors run out within it. */
bool session_rescue(struct session *session, bool (*work)(struct session *session));

/* Prints and forgets the warnings, and with -v the notes. */
void session_report(struct session *session);

/* Prints an error, and gives the exit status for it. */
int report_error(const struct session *session, const struct error *error);

void answer_begin(struct answer *answer);
void answer_drop(struct answer *answer);

/*
 * Reports the warnings, and prints the answer if it is `ok` and the indexes were sound. The answer
 * is then empty. Only session_flush() makes sure that it was written.
 */
bool session_conclude(struct session *session, bool ok, struct answer *answer);
bool session_flush(struct session *session);

/* Lets out what a long answer has so far, if that is much and the indexes are sound. */
bool session_stream(struct session *session);

#endif
