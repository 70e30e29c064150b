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
#include "indexer/source/landmarks.h"
#include "indexer/write/calls.h"
#include "indexer/write/details.h"
#include "indexer/write/labels.h"
#include "indexer/write/types.h"

struct known_file {
	struct identity identity;
	struct file file;
	struct landmarks landmarks; /* if the catalog keeps them */
};

struct known_function {
	struct identity identity;
	struct name_entry *name;
	uint32_t file, line;
	uint64_t last_body; /* 1 + the last that was posted under its name */
};

struct known_object {
	const char *name;
	struct bytes build_id;
	aliases_vec alias_groups; /* each symbol's name is the text of a name_entry, without its
				     prefix */
};

struct catalog {
	struct arena arena;
	struct build build;
	bool keeps_landmarks; /* set it before the first batch, if source is to be embedded */
	struct stream_writer streams[STREAM_END];
	struct arena stream_arenas[STREAM_END]; /* apart, so that threads can finish them */
	struct names names;
	GHashTable *files_by_hash, *functions_by_hash;
	VEC(struct known_file *) files;
	struct type_table types;
	VEC(struct known_function *) functions;
	VEC(struct known_object) objects;
	call_run_vec calls;
	struct details details;
	struct labels labels;
	u64_vec hazards;  /* of the current object */
	doubt_vec doubts; /* of the object that is being merged */
	uint32_t units, untracked_units;
	uint64_t bodies, inline_instances, reduced_units;
};

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* Takes in a batch whose types are merged. One thread at a time, in order. */
void catalog_merge(struct catalog *catalog, struct batch *batch);

/* Encodes and compresses a merged batch's bodies, into its arena. Any thread. */
bool batch_pack(struct batch *batch, bool best, packed_vec *packed, struct error *error);

/* Writes what had to wait for the last batch. The streams then hold all their blocks. */
void catalog_finish(struct catalog *catalog, uint32_t threads);

#endif
