/* One run of the indexer, from paths to a published index. */
#ifndef INDEXER_INDEXING_H
#define INDEXER_INDEXING_H

#include "schema/base/arena.h"

struct indexing_options {
	const char *output;
	string_vec paths;
	const char *config; /* the kernel's .config, or NULL to infer what matters */
	uint32_t threads;
	bool strict; /* anything unreadable ends the run */

	/* Called on any thread, but one call at a time. */
	void (*progress)(void *listener, uint32_t done, uint32_t total);
	void (*warn)(void *listener, const char *message);
	void *listener;
};

struct indexing_summary {
	char release[128];
	const char *arch;
	uint32_t modules, types;
	uint64_t units, bodies, inline_instances, size;
};

/* A failure leaves any earlier index at the output as it was. */
bool index_build(const struct indexing_options *options, struct indexing_summary *summary,
		 struct error *error);

#endif
