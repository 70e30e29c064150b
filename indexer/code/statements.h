/* Finds which statement rows start an execution of their line, or of their function. */
#ifndef INDEXER_CODE_STATEMENTS_H
#define INDEXER_CODE_STATEMENTS_H

#include "indexer/image.h"

/* How GCC compiled a body. Both are true for other compilers. */
struct build_style {
	bool optimised;
	bool tracked; /* with variable tracking */
};

/*
 * Sets ROW_CONTINUES, adds the body's doubts and hazards to the batch, and adds to inline instances
 * the entries that DWARF could not list. Those go in the batch's arena; `scratch` is left as it
 * was.
 */
void statements_analyse(const struct image *image, struct batch *batch, struct body *body,
			struct build_style style, const u64_vec *label_addresses,
			struct arena *scratch);

#endif
