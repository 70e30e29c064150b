/*
 * An open object. Its batches may be read on several threads at once.
 *
 * libdw's caches are not locked and never shrink, so each batch has a Dwarf of
 * its own. They share one Elf, which is read-only once its sections are loaded,
 * so inflating and relocating them is done once.
 */
#ifndef INDEXER_READ_BINARY_H
#define INDEXER_READ_BINARY_H

#include "indexer/image.h"
#include "indexer/read/survey.h"

struct binary;

/* Call once, before any file is surveyed or opened. */
void reading_init(void);

/* NULL on failure. The input must outlive the binary. */
struct binary *binary_open(const struct input *input, struct error *error);
void binary_close(struct binary *binary);

/* The image and the arena that it grows in. Finish it before reading any batch. */
struct image *binary_image(struct binary *binary, struct arena **arena);

/*
 * Fills an empty batch from the `part`th of `parts` equal stretches of the
 * object's DWARF. A unit that cannot be read is left out and noted there.
 */
void binary_read(struct binary *binary, uint32_t part, uint32_t parts, struct batch *batch);

#endif
