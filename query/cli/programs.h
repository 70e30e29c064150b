/* The programs that come with probedex. */
#ifndef QUERY_CLI_PROGRAMS_H
#define QUERY_CLI_PROGRAMS_H

#include "query/store/question.h"

/* For execvp(): the path of the one beside this program, or else the bare name. */
const char *program_path(const char *name, struct arena *arena);

/* Where execvp() would find any program, or else its name. */
const char *program_in_path(const char *name, struct arena *arena);

/* Has probedex-index index a file, into the place where it will be found. */
bool program_index(const char *path, bool quiet, struct arena *arena, struct error *error);

/* Runs another of our programs in place of this one. It returns only if that fails. */
void program_become(const char *name, char **argv, struct question *question);

#endif
