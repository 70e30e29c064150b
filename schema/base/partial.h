/*
 * Replacing a file so that no reader sees half of it. The new one is written as PATH.partial, which
 * is also the lock that keeps other writers off, and a run that was killed leaves only that.
 */
#ifndef SCHEMA_BASE_PARTIAL_H
#define SCHEMA_BASE_PARTIAL_H

#include "schema/base/error.h"

struct partial {
	const char *path;
	char *partial_path;
	int fd; /* of the partial file while it is ours, or -1 */
};

#define PARTIAL_CLOSED ((struct partial){ .fd = -1 })

enum partial_patience { PARTIAL_FAILS_IF_BUSY, PARTIAL_WAITS };

/* Gives an empty file. The path must outlive it. After a failure too, it must be ended. */
bool partial_begin(struct partial *partial, const char *path, enum partial_patience patience,
		   struct error *error);

/* Puts the file on the disk, and in its place. */
bool partial_commit(struct partial *partial, struct error *error);

/* Removes the file unless it was committed. */
void partial_end(struct partial *partial);

#endif
