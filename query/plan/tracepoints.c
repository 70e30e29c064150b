#include "query/plan/tracepoints.h"

void tracepoints_plan(struct arena *arena, traced_site_vec *sites)
{
	site_group_vec groups = traced_sites_by_address(arena, sites);

	vec_each (group, &groups) {
		bool needs_event = false;

		vec_each (site, group)
			needs_event |= (*site)->probe->site.tracepoint &&
				       traced_site_has_term(*site, term_reads_event, NULL);
		for (uint32_t i = 0; needs_event && i < group->count; i++)
			traced_site_attach(arena, group->at[i], ATTACH_EVENT);
	}
}
