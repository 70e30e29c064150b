/* The starts that are still waiting for their ends when a trace has stopped. */
#ifndef QUERY_ENGINE_BPF_OPEN_SPANS_H
#define QUERY_ENGINE_BPF_OPEN_SPANS_H

#include "query/engine/bpf/plan.h"

struct open_spans {
	VEC(const struct bpf_entry_value *) starts; /* the oldest first */
	uint32_t places;			    /* of each */
	uint32_t given;				    /* to the program of ATTACH_NOTHING */
	uint64_t spoilt;			    /* further starts, whose ends were missed */
	bool is_read;
};

/* Does nothing if they have been read. */
bool open_spans_read(struct open_spans *spans, const struct engine *engine,
		     const struct bpf_plan *plan, struct bpf_objects *objects);

/* Gives the next start to that program's shared memory. False if there is none left. */
bool open_spans_give(struct open_spans *spans, struct bpf_shared *shared);

/* Makes a hit of that program one of the task, CPU and time of the start that it was given. */
void open_spans_attribute(const struct open_spans *spans, struct raw_hit *hit);

/* How many starts have made way for newer ones. */
uint64_t open_spans_evicted(const struct open_spans *spans, const struct bpf_shared *shared);

#endif
