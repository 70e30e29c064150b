/* What the running kernel can tell in place of an index of its vmlinux. */
#ifndef QUERY_DISCOVERY_STAND_IN_H
#define QUERY_DISCOVERY_STAND_IN_H

#include "query/store/indexes.h"
#include "query/target/kernel.h"

/* For indexes that lack vmlinux. `live` says that the probes are for the running kernel. */
void kernel_stand_in(struct kernel *kernel, bool live, struct indexes *indexes,
		     struct arena *arena);

#endif
