#include "indexer/write/doubts.h"

#include <glib.h>

#include "schema/hazard.h"

enum { DOUBTS_PER_PAGE = 128, HAZARDS_PER_PAGE = 256 };

static int compare_doubts(const void *first, const void *second)
{
	const struct doubt *a = first, *b = second;

	if (a->address != b->address)
		return ORDER(a->address, b->address);
	return a->view != b->view ? ORDER(a->view, b->view) : ORDER(a->lead_in, b->lead_in);
}

void doubts_write(doubt_vec *doubts, uint32_t object, struct stream_writer *writer)
{
	uint32_t first = 0;

	vec_sort(doubts, compare_doubts);
	do {
		uint32_t end = MIN(first + DOUBTS_PER_PAGE, doubts->count);

		/* A reader looks in one page for all the doubts of an address. */
		while (end < doubts->count &&
		       doubts->at[end].address == doubts->at[end - 1].address)
			end++;

		doubt_vec page = { end ? &doubts->at[first] : NULL, end - first, 0 };

		code_doubts(&writer->codec, &page);
		stream_end_record(writer, ref_make(object, first ? doubts->at[first].address : 0));
		first = end;
	} while (first < doubts->count);
	doubts->count = 0;
}

void hazards_write(u64_vec *hazards, uint32_t object, struct stream_writer *writer)
{
	uint32_t first = 0;

	u64s_sort_unique(hazards);
	do {
		uint32_t end = MIN(first + HAZARDS_PER_PAGE, hazards->count);

		while (end < hazards->count &&
		       hazard_address(hazards->at[end]) == hazard_address(hazards->at[end - 1]))
			end++;

		u64_vec page = { end ? &hazards->at[first] : NULL, end - first, 0 };

		code_hazards(&writer->codec, &page);
		stream_end_record(writer,
				  ref_make(object, first ? hazard_address(hazards->at[first]) : 0));
		first = end;
	} while (first < hazards->count);
}
