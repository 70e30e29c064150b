/*
 * The index being made, apart from its bodies.
 *
 * Batches are merged in a fixed order, and each file, type and function takes
 * the next number when it is first seen. That is why the output is the same for
 * any number of threads.
 */
#ifndef INDEXER_WRITE_CATALOG_H
#define INDEXER_WRITE_CATALOG_H

#include "indexer/records.h"
#include "indexer/write/names.h"

struct catalog {
	struct arena arena;
	struct build build;
	struct stream_writer streams[STREAM_END];
	struct names names;
	GHashTable *files_by_hash, *types_by_hash, *functions_by_hash;
	VEC(struct known_file *) files;
	VEC(struct known_type *) types;
	VEC(struct known_function *) functions;
	VEC(struct object) objects; /* without their sections */
	u64_vec units;		    /* a reference for each unit so far */
	uint64_t bodies, inline_instances, reduced_units;
};

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* Takes in a batch, and gives its records their numbers. One thread at a time, in order. */
void catalog_merge(struct catalog *catalog, struct batch *batch);

/* Encodes and compresses a merged batch's bodies, into its arena. Any thread. */
bool batch_pack(struct batch *batch, packed_vec *packed, struct error *error);

/* Writes what had to wait for the last batch. The streams then hold all their blocks. */
void catalog_finish(struct catalog *catalog);

#endif
