/* The names of error numbers, with those that never leave the kernel. */
#ifndef QUERY_TERM_ERRNOS_H
#define QUERY_TERM_ERRNOS_H

#include "schema/base/arena.h"

/* A pointer within this of the top of memory is an error. */
enum { MAX_ERRNO = 4095 };

/* "ENOENT", or NULL. */
const char *errno_name(uint64_t number);

/* -EINVAL, or the number if it has no name. */
const char *error_text(int error, struct arena *arena);

/* 0 if there is none. */
uint64_t errno_named(const char *name);

#endif
