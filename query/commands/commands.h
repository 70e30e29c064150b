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
	FILE *out; /* reaches standard output only if the command succeeds */
};

/* Opens the indexes of -i, if there are any. Close it after a failure too. */
bool session_open(struct session *session);
void session_close(struct session *session);

/* Fails if no index was given. */
bool session_needs_index(struct session *session);

/* Fails unless the indexed vmlinux, if there is one, is the running kernel. */
bool session_matches_kernel(struct session *session);

/* Prints and forgets the warnings, and with -v the notes. `context` goes before each. */
void session_report(struct session *session, const char *context);

/* Prints an error, and gives the exit status for it. */
int report_error(const struct error *error, const char *context);

/* Parses and resolves one definition. Without an index, it asks kallsyms. */
bool session_resolve(struct session *session, const struct subject *subject, event_vec *events);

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

/* Prints as it goes, and returns the exit status. */
int command_batch(struct session *session);

#endif
