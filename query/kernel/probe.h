/* Giving the kernel one probe, with what the index knows about its refusals. */
#ifndef QUERY_KERNEL_PROBE_H
#define QUERY_KERNEL_PROBE_H

#include "query/kernel/tracefs.h"
#include "query/resolve/event.h"

/*
 * Fails if the README of tracefs shows that the kernel would refuse a line, or would let a
 * further probe of an event replace the first. Kernels from 5.4 on pass.
 */
bool probe_check(const char *readme, const char *line, bool further, struct error *error);

/* `line` has the probe's place as its second word. */
bool probe_write(struct query *query, const struct tracefs *tracefs, const struct probe *probe,
		 const char *line);

#endif
