/* Finds the hazards of a body's calls and labels. */
#ifndef INDEXER_CODE_HAZARDS_H
#define INDEXER_CODE_HAZARDS_H

#include "indexer/code/flow.h"
#include "indexer/code/owners.h"

struct checked_code {
	const struct body *body; /* with ROW_CONTINUES set */
	const struct attribution *attribution;
	const struct flow_graph *graph;
	const u64_vec *label_addresses; /* sorted; DWARF has at most one for each, and often none */
};

void hazards_find(struct batch *batch, const struct checked_code *code, struct arena *scratch);

#endif
