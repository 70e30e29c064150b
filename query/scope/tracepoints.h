/* The names that a tracepoint has: its parameters, and the fields of its event. */
#ifndef QUERY_SCOPE_TRACEPOINTS_H
#define QUERY_SCOPE_TRACEPOINTS_H

#include "query/scope/globals.h"

enum { SYSTEM_CALL_ARGUMENTS = 6 };

/* A system call's arguments, and its `ret`, count as both. */
string_vec tracepoint_parameters(struct question *question, const struct site *site);
string_vec tracepoint_fields(struct question *question, const struct site *site);

/* These give false, and no message, if the tracepoint has no such name. */
bool tracepoint_parameter_find(struct question *question, const struct site *site, const char *name,
			       struct found_variable *found);
bool tracepoint_field_find(struct question *question, const struct site *site, const char *name,
			   struct found_variable *found);

/* Whether a name is a field's, and a parameter has it too; and whether none has. The site may be
 * any. */
bool tracepoint_hides_field(struct question *question, const struct site *site, const char *name);
bool tracepoint_has_plain_field(struct question *question, const struct site *site,
				const char *name);

/* The :FORMAT that a field is shown in if none is asked for, or "". */
const char *tracepoint_field_format(struct question *question, const struct site *site,
				    const char *name);

/* What a system call was given in each of its registers, as of its entry or exit. */
term_vec system_call_arguments(struct question *question, const struct site *site);

/* False at the exit of a call that returns with other registers than it came with. */
bool system_call_keeps_arguments(const struct site_system_call *call);

/* Those of its arguments that are text. */
term_vec system_call_texts(struct question *question, const struct site *site);

#endif
