/* Which indexes answer: those that the user names, or those that the machine has. */
#ifndef QUERY_DISCOVERY_DISCOVERY_H
#define QUERY_DISCOVERY_DISCOVERY_H

#include "query/discovery/servers.h"
#include "query/target/kernel.h"

struct discovery {
	struct kernel *kernel;
	string_vec paths;    /* -i */
	const char *vmlinux; /* -k, or NULL */

	/* Indexes a vmlinux or a module that has no index yet, where it will then be found. */
	bool (*build)(const char *path, const void *context, struct question *question);
	const void *context;

	/* Either, as a user gave it, names the kernel to look for in place of the running one. */
	const char *release, *build_id;
	bool is_wary; /* as in struct index_search */

	struct fetcher fetcher; /* zeros unless what is lacking may be fetched */
	bool wants_modules;	/* all that are published, and not only that of -m */
};

/*
 * Fills the indexes, which the question must be of; its module of -m counts too. Finding none
 * is no failure, since some questions need none. The paths must outlive the indexes.
 */
bool indexes_discover(struct indexes *indexes, const struct discovery *discovery,
		      struct question *question);

#endif
