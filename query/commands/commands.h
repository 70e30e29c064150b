/* The commands, and the session that they run in. */
#ifndef QUERY_COMMANDS_COMMANDS_H
#define QUERY_COMMANDS_COMMANDS_H

#include <stdio.h>

#include "query/commands/options.h"
#include "query/kernel/tracefs.h"
#include "query/resolve/event.h"

struct session {
	const struct options *options;
	struct kernel kernel;
	struct query query;
	struct answer *answer;
	FILE *out; /* of that answer, which reaches standard output only if the command succeeds */
	const struct subject *subject; /* the line of a file that messages are about, or NULL */
	const char *why_no_index;
};

/* Opens the indexes of -i, or else those that it finds, if any. Close it after a failure too. */
bool session_open(struct session *session);
void session_close(struct session *session);

/* Fails if there is no index. */
bool session_needs_index(struct session *session);

/* Fails unless the indexed vmlinux, if there is one, is the running kernel. */
bool session_matches_kernel(struct session *session);

/* Prints and forgets the warnings, and with -v the notes. */
void session_report(struct session *session);

/* Prints an error, and gives the exit status for it. */
int report_error(const struct session *session, const struct error *error);

/* Output that is held back until it is known to be whole. It must not be moved. */
struct answer {
	FILE *out;
	char *text;
	size_t size;
};

void answer_begin(struct answer *answer);
void answer_drop(struct answer *answer);

/* Reports the warnings, and prints the answer if it is `ok` and the indexes were sound. */
bool session_conclude(struct session *session, bool ok, struct answer *answer);

/* Lets out what a long answer has so far, if that is much and the indexes are sound. */
bool session_stream(struct session *session);

/* Parses and resolves one definition. Without an index, it asks kallsyms. */
bool session_resolve(struct session *session, const struct subject *subject, event_vec *events);

/* The same for all of the command's definitions, those in files too. */
bool session_resolve_all(struct session *session, event_vec *events);

/* Fails unless each loaded module that the answer involves is the build that was indexed. */
bool session_matches_modules(struct session *session);

/* Why the kernel would take these events and never fire them, or NULL. */
const char *events_why_silent(struct session *session, const event_vec *events);

/* As lines for kprobe_events, or as JSON. */
void events_print(struct session *session, FILE *out, const event_vec *events);

/* Makes the events' names distinct, and free in `tracefs` unless that is NULL. */
bool events_claim_names(struct session *session, const struct tracefs *tracefs, event_vec *events);

bool command_definition(struct session *session);
bool command_add(struct session *session);
bool command_delete(struct session *session);
bool command_list(struct session *session);
bool command_vars(struct session *session);
bool command_lines(struct session *session);
bool command_funcs(struct session *session);
bool command_addr(struct session *session);
bool command_info(struct session *session);
bool command_check(struct session *session);
bool command_sql(struct session *session);
bool command_complete(struct session *session);

/* These print as they go, and return the exit status. */
int command_batch(struct session *session);
int command_trace(struct session *session);

#endif
