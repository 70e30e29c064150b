/*
 * Reads the tree that probedex-publish writes, which docs/distributing.md specifies.
 *
 * An entry of the tree is one signature, whose signed comment says what the entry is and names its
 * file. So a file is never fetched on the word of a server alone, and never beyond its signed size.
 */
#ifndef QUERY_FETCH_TREE_H
#define QUERY_FETCH_TREE_H

#include "query/fetch/download.h"
#include "query/fetch/signature.h"

struct server {
	const char *url;
	const char *failure; /* why it is not asked again, or NULL */
};

struct trees {
	struct arena *arena;
	CURL *curl;
	VEC(struct server) servers;
	key_vec keys;
	struct meter meter;
};

struct entry {
	const char *kind; /* "build" or "release" */
	const char *name;
	int fd;		  /* an empty file for its content; or -1 for a list */
	const char *file; /* the file that is held already, or NULL; then the fetched one */
	string_vec lists; /* the result for a list: the text from each server that has it */

	/* If it is not NULL, it may refuse a file that is signed. */
	bool (*accepts)(const struct entry *entry, struct error *error);
	const void *context;
};

/* Whether a release or a module can have that name in a tree, and in a URL or a path. */
bool is_entry_name(const char *name);
bool is_build_id(const char *name);

/*
 * Gets a file from the first server that has it right, and a list from all of them. It fails as
 * download() does, with ERROR_BAD_INDEX if any server gave a wrong one.
 */
bool trees_get(struct trees *trees, struct entry *entry, struct error *error);

#endif
