/* Whether an answer is right for the running kernel. */
#ifndef QUERY_TARGET_CHECKS_H
#define QUERY_TARGET_CHECKS_H

#include "query/events/event.h"
#include "query/target/kernel.h"

/* Fails unless the indexed vmlinux, if there is one, is the running kernel. */
bool check_vmlinux(const struct kernel *kernel, struct question *question);

/* Fails unless each loaded module that the answer involves is the build that was indexed. */
bool check_modules(const struct kernel *kernel, struct question *question);

/* Fails if a site is in the body of a function that a livepatch has replaced. */
bool check_livepatches(const struct kernel *kernel, struct question *question,
		       const event_vec *events);

/* Why the kernel would take these events and never fire them, or NULL. */
const char *events_why_silent(const struct kernel *kernel, struct question *question,
			      const event_vec *events);

#endif
