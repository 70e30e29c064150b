/*
 * The sites of system calls are on the tracepoints of raw_syscalls, and each takes the hits that
 * have its call's number.
 *
 * A probe cannot bring in a page, so a text that the program has not touched yet cannot be read at
 * the entry. Such a hit is put off: its arguments wait for a late site, which comes when the kernel
 * has read the text itself.
 */
#ifndef QUERY_PLAN_SYSTEM_CALLS_H
#define QUERY_PLAN_SYSTEM_CALLS_H

#include "query/plan/sites.h"

/* Fills in each site's `system_call`, and drops the late sites of entries that read no text. */
bool system_calls_plan(struct question *question, traced_site_vec *sites);

#endif
