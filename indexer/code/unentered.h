/* Finds the calls in inlined copies that a path reaches without passing the copy's entry. */
#ifndef INDEXER_CODE_UNENTERED_H
#define INDEXER_CODE_UNENTERED_H

#include "indexer/code/hazards.h"

/* The code must have been decoded. */
void unentered_find(struct batch *batch, const struct checked_code *code, struct arena *scratch);

#endif
