#include "schema/hazard.h"

enum hazard_kind hazard_unentered(const struct body *body, uint32_t scope)
{
	unsigned kind = HAZARD_UNENTERED;

	while ((scope = scope_call(body, body->scopes.at[scope].parent)) && kind + 1 < HAZARD_KINDS)
		kind++;
	return kind;
}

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
