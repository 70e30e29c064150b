#include "query/engine/bpf/ring.h"

#include <bpf/libbpf.h>
#include <errno.h>

/* One poll takes about this much, so that a flood cannot fill memory. */
enum { POLL_BYTES = 1 << 20 };

static uint64_t time_of(struct bytes record)
{
	return ((const struct bpf_header *)(const void *)record.at)->time;
}

/* CPUs take their time before their turn at the ring, so a record may be a few places late. */
static void enqueue(struct bpf_ring *ring, const void *data, size_t size)
{
	struct arena *arena = &ring->arenas[ring->current];
	struct bytes record = { arena_copy(arena, data, size), size };
	uint32_t at = ring->queue.count;

	vec_push(arena, &ring->queue, record);
	for (; at && time_of(ring->queue.at[at - 1]) > time_of(record); at--)
		ring->queue.at[at] = ring->queue.at[at - 1];
	ring->queue.at[at] = record;
}

static int take(void *context, void *data, size_t size)
{
	struct bpf_ring *ring = context;

	if (size >= sizeof(struct bpf_header))
		enqueue(ring, data, size);
	ring->room -= size < ring->room ? size : ring->room;
	return ring->room ? 0 : -EAGAIN;
}

bool bpf_ring_open(struct bpf_ring *ring, int map, struct error *error)
{
	ring->buffer = ring_buffer__new(map, take, ring, NULL);
	if (!ring->buffer)
		return fail(error, ERROR_KERNEL, "cannot map the BPF ring buffer: %m");
	for (size_t i = 0; i < COUNT_OF(ring->arenas); i++) {
		arena_init(&ring->arenas[i]);
		ring->marks[i] = arena_mark(&ring->arenas[i]);
	}
	return true;
}

void bpf_ring_close(struct bpf_ring *ring)
{
	for (size_t i = 0; ring->buffer && i < COUNT_OF(ring->arenas); i++)
		arena_free(&ring->arenas[i]);
	ring_buffer__free(ring->buffer);
	ring->buffer = NULL;
}

void bpf_ring_poll(struct bpf_ring *ring)
{
	const struct bytes *waiting = ring->queue.at;
	uint32_t count = ring->queue.count;
	struct arena *arena = &ring->arenas[ring->current ^= 1];

	arena_rewind(arena, ring->marks[ring->current]);
	ring->marks[ring->current] = arena_mark(arena);
	ring->queue.count = ring->queue.capacity = 0;
	for (; ring->taken < count; ring->taken++)
		enqueue(ring, waiting[ring->taken].at, waiting[ring->taken].size);
	ring->taken = 0;
	ring->room = POLL_BYTES;

	int status = ring_buffer__consume(ring->buffer);

	if (status < 0 && status != -EAGAIN)
		ring->failure = -status;
}

struct bytes bpf_ring_next(struct bpf_ring *ring, uint64_t until)
{
	/* While the ring has more, the end of the queue is not in its final order. */
	enum { UNSETTLED = 32 };

	if (!ring->room && ring->queue.count - ring->taken <= UNSETTLED)
		bpf_ring_poll(ring);
	if (ring->taken == ring->queue.count || time_of(ring->queue.at[ring->taken]) > until)
		return (struct bytes){ 0 };
	return ring->queue.at[ring->taken++];
}
