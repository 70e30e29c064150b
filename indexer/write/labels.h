/* Writes the pages of labels. */
#ifndef INDEXER_WRITE_LABELS_H
#define INDEXER_WRITE_LABELS_H

#include "indexer/write/stream.h"
#include "schema/label.h"

/* It starts as zeros. */
struct labels {
	label_vec page;
	uint32_t functions, written; /* how many have been added, and are in earlier pages */
};

/* Call it for each function, in the order of their numbers. */
void labels_add(struct labels *labels, const label_vec *of_function, struct arena *arena,
		struct stream_writer *writer);

void labels_end_page(struct labels *labels, struct stream_writer *writer);

#endif
