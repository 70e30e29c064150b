#include "schema/call.h"

/* There is no text, and the distances compress better apart from the callees. */
enum { COLUMN_DISTANCES = COLUMN_TEXT };

/* Most functions start at a multiple of 16. */
void code_callees(struct codec *codec, u64_vec *callees)
{
	uint64_t previous = 0;

	code_length(codec, callees);
	vec_each (callee, callees) {
		uint64_t step = *callee - previous;
		uint64_t packed = step % 16 ? step << 1 | 1 : step / 16 << 1;

		code_u64(codec, &packed);
		*callee = previous += packed & 1 ? packed >> 1 : (packed >> 1) * 16;
	}
}

void code_call_page(struct codec *codec, struct call_page *page)
{
	uint64_t previous = 0;

	code_callees(codec, &page->callees);
	code_length(codec, &page->calls);
	vec_each (call, &page->calls) {
		uint64_t packed = (call->address - previous) << 1 | call->tail;

		if (codec->out)
			put_uint(&codec->out->column[COLUMN_DISTANCES], packed);
		else
			packed = get_uint(&codec->in->column[COLUMN_DISTANCES]);
		call->address = previous = (previous + (packed >> 1)) & MAX_ADDRESS;
		call->tail = packed & 1;
		code_u32(codec, &call->callee);
		if (codec->in && call->callee > page->callees.count)
			call->callee = (uint32_t)cursor_spoil(&codec->in->column[COLUMN_NUMBERS]);
	}
}
