/* Writes the stream of doubts. */
#ifndef INDEXER_WRITE_DOUBTS_H
#define INDEXER_WRITE_DOUBTS_H

#include "indexer/write/stream.h"
#include "schema/doubt.h"

/* Takes all of an object's doubts in any order, and leaves the list empty for the next object. */
void doubts_write(doubt_vec *doubts, uint32_t object, struct stream_writer *writer);

/* The same for hazards, which it sorts and leaves. */
void hazards_write(u64_vec *hazards, uint32_t object, struct stream_writer *writer);

#endif
