/* The ways to take an option's value. Each comment gives the type of the member that is written. */
#ifndef QUERY_CLI_OPTION_VALUES_H
#define QUERY_CLI_OPTION_VALUES_H

#include "query/cli/option_table.h"

bool take_flag(const struct given_option *given);      /* bool */
bool take_text(const struct given_option *given);      /* const char *; a second text is refused */
bool take_list(const struct given_option *given);      /* string_vec */
bool take_taking(const struct given_option *given);    /* a const struct taking * */
bool take_choice(const struct given_option *given);    /* an enum */
bool take_number(const struct given_option *given);    /* uint64_t, above 0 */
bool take_mebibytes(const struct given_option *given); /* uint64_t, in bytes */
bool take_seconds(const struct given_option *given);   /* uint64_t, in nanoseconds */
bool take_subject(const struct given_option *given);   /* none; a value becomes a subject */

/* Each of these is for one option. */
bool take_errno(const struct given_option *given);
bool take_pids(const struct given_option *given);
bool take_reruns(const struct given_option *given);

/* The values that an option's row lists, which may be none. */
string_vec option_choices(const struct option_row *row, struct arena *arena);

#endif
