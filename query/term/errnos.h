/* The names of error numbers, with those that never leave the kernel. */
#ifndef QUERY_TERM_ERRNOS_H
#define QUERY_TERM_ERRNOS_H

#include "schema/base/arena.h"

enum {
	FIRST_INTERNAL_ERRNO = 512, /* errors from this number on never reach a program */
	MAX_ERRNO = 4095,	    /* a pointer within this of the top of memory is an error */
};

/* "ENOENT", or NULL. */
const char *errno_name(uint64_t number);

/* -EINVAL, or the number if it has no name. */
const char *error_text(int error, struct arena *arena);

/* 0 if there is none. */
uint64_t errno_named(const char *name);

/* Whether a variable or a member is called as those that hold errors mostly are. */
bool name_is_of_error(const char *name);

#endif
