/* The debug files of a kernel that this machine has installed, and the place for its index. */
#ifndef INDEXER_INSTALLED_H
#define INDEXER_INSTALLED_H

#include "indexer/inputs.h"

/*
 * Gives the paths to index for a release or, with NULL, for the running kernel.
 * Only that one's may come from the servers in $DEBUGINFOD_URLS.
 */
bool installed_paths(const char *release, struct arena *arena, string_vec *paths,
		     struct error *error);

/* Where probedex will find an index of these inputs. Makes the directory; NULL on failure. */
const char *installed_output(const struct inputs *inputs, struct arena *arena, struct error *error);

#endif
