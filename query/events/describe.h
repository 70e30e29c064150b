/* From a probe that the kernel has back to the point that it was added at. */
#ifndef QUERY_EVENTS_DESCRIBE_H
#define QUERY_EVENTS_DESCRIBE_H

#include "query/sites/site.h"

/*
 * FUNC[:LINE|+OFFSET|%return]@FILE. An address may stand for several lines, and the event's
 * name tells which was asked for.
 */
const char *probe_description(struct question *question, const struct module *module,
			      uint64_t address, bool on_return, const char *event);

#endif
