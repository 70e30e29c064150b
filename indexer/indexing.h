/* One run of the indexer, from paths to a published index. */
#ifndef INDEXER_INDEXING_H
#define INDEXER_INDEXING_H

#include "schema/base/arena.h"

struct indexing_options {
	const char *output;	 /* NULL for where probedex looks */
	string_vec paths;	 /* none for the installed debug files of: */
	const char *release;	 /* NULL for the running kernel */
	string_vec source_trees; /* or packages */
	bool statements_only;	 /* are embedded from those, and not whole files */
	const char *config;	 /* the kernel's .config, or NULL to infer what matters */
	const char *headers;	 /* NULL for those of a build tree or an installed kernel */
	string_vec header_packages;
	uint32_t threads;
	bool update; /* leave a current index alone */
	bool best;   /* spend time for a smaller file */
	bool strict; /* anything unreadable or missing ends the run */

	/* Called on any thread, but one call at a time. */
	void (*progress)(void *listener, uint32_t done, uint32_t total);
	void (*warn)(void *listener, const char *message);
	void *listener;
};

struct indexing_summary {
	const char *output;
	bool current; /* so it was left alone, and nothing below is set */
	const char *release, *arch;
	uint32_t modules, types, macros, source_files;
	uint64_t bodies, inline_instances, size, source_size;
	double unshared; /* seconds that more threads would not shorten */
};

/* A failure leaves any earlier index as it was. The summary's texts are in `arena`. */
bool index_build(const struct indexing_options *options, struct arena *arena,
		 struct indexing_summary *summary, struct error *error);

#endif
