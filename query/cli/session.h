/* One run of probedex: its options and indexes, and how its answer and messages get out. */
#ifndef QUERY_CLI_SESSION_H
#define QUERY_CLI_SESSION_H

#include "query/cli/options.h"
#include "query/syntax/name_filter.h"
#include "query/target/kernel.h"
#include "schema/base/stream.h"

/* A session must not be moved. */
struct session {
	const struct options *options;
	struct kernel kernel;
	struct indexes indexes;
	struct question question;
	struct memory_stream answer; /* reaches standard output only if the command succeeds */
	FILE *out;		     /* of that answer */
	int status;		     /* of a traced program, or of errors already reported; or 0 */
	const struct subject *subject; /* the line of a file that messages are about, or NULL */
};

/* The session has no indexes until session_open(). */
void session_begin(struct session *session, const struct options *options);
void session_end(struct session *session);

/* Opens the indexes of -i, or else those that it finds, if any. */
bool session_open(struct session *session);

/* Parses the pattern of -F or -l and --filter, or else the default. Gives NULL on failure. */
const struct name_filter *session_name_filter(struct session *session, const char *by_default);

/* Prints and forgets the warnings, and with -v the notes. */
void session_report(struct session *session);

enum { STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_BAD_INDEX = 3, STATUS_KERNEL = 4 };

/* Prints an error, and gives the exit status for it. */
int report_error(const struct session *session, const struct error *error);

/*
 * Reports the warnings, and prints the answer if it is `ok` and the indexes were sound. The answer
 * is then empty. Only session_flush() makes sure that it was written.
 */
bool session_conclude(struct session *session, bool ok);
bool session_flush(struct session *session);

/* Prints what a long answer has so far, if that is much and the indexes are sound. */
bool session_stream(struct session *session);

#endif
