/* The programs that come with probedex. */
#ifndef QUERY_CLI_PROGRAMS_H
#define QUERY_CLI_PROGRAMS_H

#include "query/cli/options.h"

/* Has probedex-index index a file, into the place where it will be found. */
bool program_index(const char *path, const void *options, struct question *question);

/* Runs another of our programs in place of this one, and returns only if that fails. */
bool program_become(const char *name, char *const *argv, struct question *question);

#endif
