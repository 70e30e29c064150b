/* Files that are unpacked for one run. */
#ifndef INDEXER_PACKAGES_SCRATCH_H
#define INDEXER_PACKAGES_SCRATCH_H

#include "schema/base/arena.h"

/* $TMPDIR, or else /var/tmp, since /tmp is often memory. */
const char *scratch_parent(void);

/* It starts as zeros, and has a directory once one is needed. */
struct scratch {
	char *path;
	int lock;
};

/* Gives a directory of that name in it, or NULL. It also removes what killed runs have left. */
const char *scratch_directory(struct scratch *scratch, const char *name, struct arena *arena,
			      struct error *error);
void scratch_remove(struct scratch *scratch);

typedef bool file_test(void *context, const char *name);

/*
 * Writes a package's wanted files into a directory, with those of the archive that Debian's source
 * packages hold. Nothing is written outside the directory, and no link that is made leads out.
 */
bool scratch_unpack(const char *package, const char *directory, file_test *is_wanted, void *context,
		    struct error *error);

#endif
