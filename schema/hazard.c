#include "schema/hazard.h"

void code_hazards(struct codec *codec, u64_vec *page)
{
	uint64_t previous = 0;

	code_length(codec, page);
	vec_each (hazard, page) {
		uint64_t step = *hazard - previous;

		code_u64(codec, &step);
		*hazard = previous += step;
	}
}
