/* From a record of the ring to a hit. */
#ifndef QUERY_ENGINE_BPF_RECORDS_H
#define QUERY_ENGINE_BPF_RECORDS_H

#include "query/engine/bpf/plan.h"

/* False if the record is empty, or is of no site. */
bool bpf_record_hit(struct engine *engine, const struct bpf_plan *plan,
		    const struct bpf_objects *objects, struct bytes record, struct arena *scratch,
		    struct raw_hit *hit);

#endif
