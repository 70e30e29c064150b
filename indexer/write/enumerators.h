/* Writes the two streams that schema/enumerator.h describes. */
#ifndef INDEXER_WRITE_ENUMERATORS_H
#define INDEXER_WRITE_ENUMERATORS_H

#include "indexer/write/types.h"

/* Call after the last batch. It only reads the table. */
void enumerators_write(const struct type_table *table, struct stream_writer *buckets,
		       struct stream_writer *units, struct stream_writer *locals);

#endif
