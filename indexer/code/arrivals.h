/* Finds the statement rows whose address is also on paths that do not run their line. */
#ifndef INDEXER_CODE_ARRIVALS_H
#define INDEXER_CODE_ARRIVALS_H

#include "indexer/code/flow.h"
#include "indexer/code/owners.h"

struct verdict {
	bool unsure;
	uint8_t lead_in; /* if it is unsure: see struct doubt */
};

/*
 * Fills in a verdict for each row. ROW_CONTINUES must be set already, and more rows may get it.
 * A row that is unsure already stays so, and gets no lead-in.
 */
void arrivals_judge(struct body *body, const struct attribution *attribution,
		    const struct flow_graph *graph, struct verdict *verdicts,
		    struct arena *scratch);

#endif
