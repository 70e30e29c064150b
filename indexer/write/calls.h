/* Calls give imported symbols by the numbers of their names, so they wait for the last name. */
#ifndef INDEXER_WRITE_CALLS_H
#define INDEXER_WRITE_CALLS_H

#include "indexer/records.h"
#include "indexer/write/names.h"

/* The calls of one batch. Each import is the text of a name_entry. */
struct call_run {
	uint32_t object;
	call_record_vec calls;
};

typedef VEC(struct call_run) call_run_vec;

/* Copies a batch's calls into the arena of the names. */
void calls_keep(call_run_vec *runs, uint32_t object, const struct batch *batch,
		struct names *names);

/* Call after names_sort(). */
void calls_write(const call_run_vec *runs, struct stream_writer *writer);

#endif
