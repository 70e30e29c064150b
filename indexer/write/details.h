/* The streams that only an export reads, apart from the details of types. */
#ifndef INDEXER_WRITE_DETAILS_H
#define INDEXER_WRITE_DETAILS_H

#include "indexer/records.h"
#include "indexer/write/stream.h"

/* Start with `arena` set and the rest zero. */
struct details {
	struct arena *arena;
	function_detail_vec page;      /* of the functions that are not written yet */
	uint32_t functions;	       /* how many are */
	u64_vec types, header_globals; /* of the object that is being merged */
};

/* Call for each function of the index, in order; and details_end_functions() after the last. */
void details_add_function(struct details *details, struct function_detail detail,
			  struct stream_writer *writer);
void details_end_functions(struct details *details, struct stream_writer *writer);

/* Call for each batch whose types are merged, and details_end_object() after an object's last. */
void details_add_batch(struct details *details, const struct batch *batch);
void details_end_object(struct details *details, struct object_record *record, uint32_t number,
			struct stream_writer *streams);

#endif
