/* Questions to the library as text, with answers in the forms that the command prints. */
#ifndef TESTS_LIBRARY_ASKING_H
#define TESTS_LIBRARY_ASKING_H

#include <stdio.h>

#include "query/library/probedex.h"

/* With INDEX, BUILD_ID and CACHE_BYTES from the environment, where they are set. */
enum probedex_status open_as_told(struct probedex **handle);

/*
 * A question is a verb, a blank and its subject. The verbs are resolve, values, variables,
 * symbolize, return, live, types, info, add and delete; add takes definitions with commas between
 * them. MODULE in the environment is that option. It prints the answer and its warnings, or the
 * error.
 */
enum probedex_status ask(struct probedex *handle, const char *question, FILE *out);

#endif
