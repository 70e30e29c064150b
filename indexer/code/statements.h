/* Finds which statement rows start an execution of their line, or of their function. */
#ifndef INDEXER_CODE_STATEMENTS_H
#define INDEXER_CODE_STATEMENTS_H

#include "indexer/image.h"

/*
 * Sets ROW_CONTINUES, and adds to inline instances the entries that DWARF
 * could not list. Those go in the batch's arena; `scratch` is left as it was.
 * `tracked` is false for code that GCC compiled without variable tracking.
 */
void statements_analyse(const struct image *image, struct batch *batch, struct body *body,
			bool tracked, struct arena *scratch);

#endif
