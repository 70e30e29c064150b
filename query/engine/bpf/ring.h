/* The records of the BPF engine's ring buffer, in the order of their times. */
#ifndef QUERY_ENGINE_BPF_RING_H
#define QUERY_ENGINE_BPF_RING_H

#include "query/bpf/memory.h"
#include "schema/base/bytes.h"

/* A ring of all zeros is closed. An open one must not be moved. */
struct bpf_ring {
	struct ring_buffer *buffer;
	struct arena arenas[2]; /* one holds the queue, and the other will after the next poll */
	void *marks[2];
	unsigned current;
	VEC(struct bytes) queue; /* each has at least a header */
	uint32_t taken;
	size_t room; /* the bytes that this poll may still add */
	int failure; /* the errno of a read that failed */
};

bool bpf_ring_open(struct bpf_ring *ring, int map, struct error *error);
void bpf_ring_close(struct bpf_ring *ring);

void bpf_ring_poll(struct bpf_ring *ring);

/* The earliest record up to a time, which lasts until the next call; or nothing. */
struct bytes bpf_ring_next(struct bpf_ring *ring, uint64_t until);

#endif
