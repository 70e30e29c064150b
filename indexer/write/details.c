#include "indexer/write/details.h"

void details_end_functions(struct details *details, struct stream_writer *writer)
{
	if (!details->page.count)
		return;
	code_function_details(&writer->codec, &details->page);
	stream_end_record(writer, details->functions + 1);
	details->functions += details->page.count;
	details->page.count = 0;
}

void details_add_function(struct details *details, struct function_detail detail,
			  struct stream_writer *writer)
{
	vec_detach(details->arena, &detail.depths);
	vec_push(details->arena, &details->page, detail);
	if (details->page.count == DETAILS_PER_PAGE)
		details_end_functions(details, writer);
}

void details_add_batch(struct details *details, const struct batch *batch)
{
	vec_each (record, &batch->types)
		if ((*record)->defined || ((*record)->named && (*record)->type.kind != TYPE_TAG))
			vec_push(details->arena, &details->types, (*record)->identity.number);
	vec_each (unit, &batch->units)
		vec_each (position, &unit->header_globals)
			if (*position < 1 << GLOBAL_POSITION_BITS)
				vec_push(details->arena, &details->header_globals,
					 (uint64_t)unit->number << GLOBAL_POSITION_BITS |
						 *position);
}

static void write_unwind_rules(const struct unwind_page *all, uint32_t object,
			       struct stream_writer *writer)
{
	for (uint32_t first = 0; first < all->entries.count; first += UNWIND_ENTRIES_PER_PAGE) {
		struct unwind_page page = *all;

		page.entries.at += first;
		page.entries.count = MIN(all->entries.count - first, UNWIND_ENTRIES_PER_PAGE);
		code_unwind_page(&writer->codec, &page);
		stream_end_record(writer, ref_make(object, first / UNWIND_ENTRIES_PER_PAGE));
	}
}

void details_end_object(struct details *details, struct object_record *record, uint32_t number,
			struct stream_writer *streams)
{
	struct stream_writer *writer = &streams[STREAM_OBJECT_DETAILS];

	u64s_sort_unique(&details->types);
	u64s_sort_unique(&details->header_globals);
	record->detail.types = details->types;
	record->detail.header_globals = details->header_globals;
	code_object_detail(&writer->codec, &record->detail);
	stream_end_record(writer, ref_make(number, 0));
	details->types.count = details->header_globals.count = 0;
	write_unwind_rules(&record->unwind, number, &streams[STREAM_UNWIND]);
}
