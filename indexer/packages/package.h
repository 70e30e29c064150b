/* Reads the files of a .deb, a .rpm or a tar file in the order that it has them. */
#ifndef INDEXER_PACKAGES_PACKAGE_H
#define INDEXER_PACKAGES_PACKAGE_H

#include <archive_entry.h>

#include "indexer/packages/layer.h"
#include "schema/base/arena.h"

enum package_kind { NOT_A_PACKAGE, PACKAGE_DEB, PACKAGE_RPM, PACKAGE_TAR };

enum package_kind package_kind(const char *path);

/* Such as linux-headers-6.12-common; for a .rpm, with its version; for a tar file, its own name. */
const char *package_name(const char *path, struct arena *arena);

enum { MAX_LAYERS = 3 };

struct package {
	const char *path;
	struct archive *file;
	struct layer layers[MAX_LAYERS]; /* each is an entry of the one before */
	unsigned depth, outer;		 /* the first `outer` are only wrapping */
	uint64_t size, room;		 /* its bytes, and how many more it may unpack to */
	uint32_t entries;

	/* The current entry, or NULL at the end. Its name has no leading ./ or /, and no .. at all.
	 */
	struct archive_entry *entry;
	const char *name;
};

/* After a failure too, it must be closed. */
bool package_open(struct package *package, const char *path, struct error *error);
void package_close(struct package *package);

/* Fails if the package is damaged, names a file outside itself, or unpacks to too much. */
bool package_next(struct package *package, struct error *error);

/* The current entry is an archive, whose entries come next. */
bool package_enter(struct package *package, struct error *error);

/* What the current entry is read from. */
struct archive *package_reader(const struct package *package);

/* Writes the current entry's content. */
bool package_copy(struct package *package, int fd, struct error *error);

/* How much of the file has been read, in hundredths. */
uint32_t package_progress(const struct package *package);

/* A name as `name` above has it, or NULL if it has a .. in it. */
const char *package_inner_name(const char *name);

#endif
