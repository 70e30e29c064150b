/* Giving the kernel one probe, with what the index knows about its refusals. */
#ifndef QUERY_KERNEL_PROBE_H
#define QUERY_KERNEL_PROBE_H

#include "query/kernel/tracefs.h"
#include "query/resolve/event.h"

/* `line` has the probe's place as its second word. */
bool probe_write(struct query *query, const struct tracefs *tracefs, const struct probe *probe,
		 const char *line);

#endif
