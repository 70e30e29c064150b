/* Finding the indexes that a machine keeps. */
#ifndef QUERY_DISCOVERY_INDEX_SEARCH_H
#define QUERY_DISCOVERY_INDEX_SEARCH_H

#include "query/store/indexes.h"
#include "query/target/kernel.h"

struct index_search {
	/* What to look for. */
	struct bytes kernel_id;
	const char
		*release; /* of the modules to take too; with "", that of the kernel with that id */
	struct bytes module_id; /* and this module of any release; may be empty */
	bool by_release;	/* any kernel of that release will do, and with "" any at all */
	bool is_wary; /* any user takes only what no other could have written, as root does */

	/* What was found. The caller closes the stores. */
	struct store *kernel;
	VEC(struct store *) modules; /* the best first */
	bool has_rivals;	     /* other builds would have done too */
	string_vec places;	     /* where it looked */
	string_vec refused;	     /* why files that may be the ones were not taken */
};

/*
 * Looks in $PROBEDEX_PATH, beside the release's modules, in the system's directory
 * and in the user's cache. Root takes only what no other user could have written.
 */
void indexes_find(const struct kernel *kernel, struct index_search *search, struct arena *arena);

/* Closes the stores that are still in it. */
void index_search_end(struct index_search *search);

/* The first of a file and its directories that another user can change, or NULL. The path has no
 * links. */
const char *path_weak_link(const char *real_path, struct arena *arena);

#endif
