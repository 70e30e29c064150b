/* The commands. Each reads its options, calls the folders above, and prints. */
#ifndef QUERY_CLI_COMMANDS_H
#define QUERY_CLI_COMMANDS_H

#include "query/cli/session.h"
#include "query/events/event.h"

/* Runs the command of the session's options, in this program or in the one that has it. */
bool command_run(struct session *session);

/* Each command prints to the session's `out`. */
bool command_definition(struct session *session);
bool command_add(struct session *session);
bool command_delete(struct session *session);
bool command_list(struct session *session);
bool command_vars(struct session *session);
bool command_lines(struct session *session);
bool command_funcs(struct session *session);
bool command_type(struct session *session);
bool command_calls(struct session *session);
bool command_addr(struct session *session);
bool command_fetch(struct session *session);
bool command_info(struct session *session);
bool command_check(struct session *session);
bool command_batch(struct session *session);
bool command_compare(struct session *session);
bool command_sql(struct session *session);
bool command_complete(struct session *session);
bool command_help(struct session *session);

/* Only some of the programs link the folders that have these. In the others, they are NULL. */
#define IF_LINKED __attribute__((weak))
IF_LINKED bool command_trace(struct session *session);
IF_LINKED bool command_step(struct session *session);
IF_LINKED bool command_why(struct session *session);
IF_LINKED bool command_print(struct session *session);
IF_LINKED bool command_decode(struct session *session);
IF_LINKED bool command_export(struct session *session);

/*
 * Has a function answer each line of a file, and prints each answer at once. A line's error is
 * reported, and sets the session's status.
 */
bool session_answer_lines(struct session *session, const char *path,
			  bool (*answer)(struct session *session, void *context), void *context);

/* Parses and resolves one definition. */
bool session_define(struct session *session, const struct subject *subject, event_vec *events);

/* Parses and resolves all of the command's definitions, those in files too. */
bool session_define_all(struct session *session, event_vec *events);

/* Makes the events' names distinct, and prints them as lines for kprobe_events or as JSON. */
bool session_print_events(struct session *session, event_vec *events);

#endif
