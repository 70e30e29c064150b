/* Unwind rules for x86-64's assembly code, from the kernel's ORC tables. */
#ifndef INDEXER_CODE_ORC_H
#define INDEXER_CODE_ORC_H

#include "indexer/image.h"

/* Adds entries for the code that the image's rules, which are in order, leave out. */
void orc_add_rules(struct image *image, struct arena *arena);

#endif
