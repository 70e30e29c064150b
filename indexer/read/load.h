/* Builds an image from ELF. */
#ifndef INDEXER_READ_LOAD_H
#define INDEXER_READ_LOAD_H

#include <libelf.h>

#include "indexer/image.h"

/*
 * Takes sections and symbols from `debug`, and bytes and relocations from
 * `code`, which may be the same. A module's sections must have been given
 * addresses in `debug`. The image needs `arch`, and points into both files.
 */
bool image_load(struct image *image, Elf *debug, Elf *code, struct arena *arena,
		struct error *error);

void image_unload(struct image *image);

#endif
