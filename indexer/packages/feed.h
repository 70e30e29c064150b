/*
 * Indexing a debug package while it is unpacked.
 *
 * The index has vmlinux first, and then the modules in the order of their places in the kernel's
 * tree. A .deb has its modules in that order too, so each can be indexed and dropped as it comes,
 * while a thread unpacks the next. If vmlinux comes after them, the package is read twice.
 *
 * That holds only for a package whose files each stand alone. Any other is found unfit at the first
 * file that shows it, and the caller must start again from an unpacked copy.
 */
#ifndef INDEXER_PACKAGES_FEED_H
#define INDEXER_PACKAGES_FEED_H

#include "indexer/inputs.h"

struct feed;

struct feed *feed_begin(const char *package);
void feed_end(struct feed *feed);

enum feed_result { FEED_OBJECTS, FEED_DONE, FEED_UNFIT, FEED_FAILED };

/* Gives the next few objects. Their files last until the next call, and their surveys with `arena`.
 */
enum feed_result feed_next(struct feed *feed, struct arena *arena, struct inputs *inputs,
			   struct error *error);

/* In hundredths. */
uint32_t feed_progress(struct feed *feed);

#endif
