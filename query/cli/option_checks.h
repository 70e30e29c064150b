/* The rules on options that depend on their values, which the table cannot express. */
#ifndef QUERY_CLI_OPTION_CHECKS_H
#define QUERY_CLI_OPTION_CHECKS_H

#include "query/cli/options.h"

bool options_check(const struct options *options, struct error *error);

/* Fills in the members that no option sets. */
void options_derive(struct options *options);

#endif
