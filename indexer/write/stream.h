/* Cuts a stream of records into blocks. */
#ifndef INDEXER_WRITE_STREAM_H
#define INDEXER_WRITE_STREAM_H

#include "schema/codec.h"

struct stream_writer {
	enum stream stream;
	struct arena *arena;
	struct draft draft;
	struct codec codec; /* writes into the draft */
	VEC(struct plain_block) blocks;
};

/* The writer must not move afterwards. */
void stream_init(struct stream_writer *writer, enum stream stream, struct arena *arena);

/* Ends the record that was written to the draft. References must rise. */
void stream_end_record(struct stream_writer *writer, uint64_t ref);

/* Ends the last block. */
void stream_finish(struct stream_writer *writer);

struct packed_block {
	uint64_t key;
	struct bytes stored;
};

typedef VEC(struct packed_block) packed_vec;

/* Compresses `count` blocks, and appends them to `packed`. `best` takes much longer. */
bool blocks_pack(const struct plain_block *blocks, uint32_t count, bool best, struct arena *arena,
		 packed_vec *packed, struct error *error);

#endif
