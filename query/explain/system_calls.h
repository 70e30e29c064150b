/* The functions by which system calls enter the kernel. */
#ifndef QUERY_EXPLAIN_SYSTEM_CALLS_H
#define QUERY_EXPLAIN_SYSTEM_CALLS_H

#include "query/sites/position.h"

/* Gives "mount" for __x64_sys_mount, and NULL for a function that is no system call's entry. */
const char *system_call_of(const struct position *function);

/* Whether a function is one of those that SYSCALL_DEFINE() makes. */
bool is_of_system_call_macro(const char *function);

#endif
