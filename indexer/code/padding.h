/* Mends what DWARF gets wrong about instructions that do nothing. */
#ifndef INDEXER_CODE_PADDING_H
#define INDEXER_CODE_PADDING_H

#include "indexer/image.h"

/*
 * GCC starts a function after its patchable no-ops; it is taken back to its symbol.
 * clang starts a parameter's location after the function's ftrace site, which
 * leaves argument registers alone; the location is taken back to the entry. And
 * it starts an inline instance at the no-ops that align a loop, which only the
 * first pass runs; the entry is moved past them.
 */
void padding_skip(const struct image *image, const struct batch *batch, struct body *body);

#endif
