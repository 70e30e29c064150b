/* Reads call frame information. */
#ifndef INDEXER_READ_UNWIND_H
#define INDEXER_READ_UNWIND_H

#include <libelf.h>

#include "indexer/image.h"

/*
 * Gives the image the unwind rules of .debug_frame, which must have been relocated, and those of
 * its own .eh_frame and ORC tables. They point into the files. What follows a damaged entry is left
 * out.
 */
void unwind_read(struct image *image, Elf *elf, struct bytes debug_frame, struct arena *arena);

#endif
