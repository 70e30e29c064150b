/* Writes the stream of macros. */
#ifndef INDEXER_WRITE_MACROS_H
#define INDEXER_WRITE_MACROS_H

#include "indexer/macros/macros.h"
#include "indexer/write/stream.h"

void macros_write(struct macro_table *table, struct stream_writer *writer);

#endif
