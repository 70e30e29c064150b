/* Finds the calls in machine code. It goes by the symbols, so it needs no DWARF. */
#ifndef INDEXER_CODE_CALLS_H
#define INDEXER_CODE_CALLS_H

#include "indexer/image.h"

/* Gives the batch the calls in one of `parts` shares of the code. Parts are in address order. */
void calls_find(const struct image *image, uint32_t part, uint32_t parts, struct batch *batch);

#endif
