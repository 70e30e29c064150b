/* The programs that come with probedex. */
#ifndef QUERY_CLI_PROGRAMS_H
#define QUERY_CLI_PROGRAMS_H

#include "query/cli/options.h"
#include "query/discovery/servers.h"

/* Has probedex-index index a file, into the place where it will be found. */
bool program_index(const char *path, const void *options, struct question *question);

/*
 * Has probedex-fetch carry out a request. Its arguments are the request's kind as a number, its
 * name, and letters: f to forget misses, and p for progress. It prints lines of a number and a
 * message, where 0 is for a warning and any other is the code of its error.
 */
bool program_fetch(const void *options, struct fetch_request request, struct question *question);

/* Runs another of our programs in place of this one, and returns only if that fails. */
bool program_become(const char *name, char *const *argv, struct question *question);

#endif
