#include "schema/doubt.h"

void code_doubts(struct codec *codec, doubt_vec *page)
{
	uint64_t previous = 0;

	code_length(codec, page);
	vec_each (doubt, page) {
		uint64_t step = doubt->address - previous;

		code_u64(codec, &step);
		doubt->address = previous + step;
		previous = doubt->address;
		code_u32(codec, &doubt->view);
		code_u32(codec, &doubt->lead_in);
	}
}
