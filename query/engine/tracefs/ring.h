/* The ring buffers of an instance's CPUs, read as one stream in the order of time. */
#ifndef QUERY_ENGINE_TRACEFS_RING_H
#define QUERY_ENGINE_TRACEFS_RING_H

#include "query/target/kernel.h"

struct tracefs_instance;

/* The page of one CPU that is being read. */
struct cpu_buffer {
	uint32_t number;
	struct tracefs_cpu *file;
	struct kbuffer *page;
	void *bytes;
	struct bytes next; /* no data if the buffer was empty when it was last tried */
	uint64_t time;	   /* of that record, as kernel_clock() has it */
};

struct ring {
	VEC(struct cpu_buffer) cpus;
	uint32_t word; /* the bytes in the kernel's long, which need not be this program's */
	bool overrun;  /* set when a page says that records before it were lost */
	int failure;   /* the errno of a read that failed */
};

/* Set its `word` first. Close it after a failure too. */
bool ring_open(struct ring *ring, struct tracefs_instance *instance, struct arena *arena,
	       struct error *error);
void ring_close(struct ring *ring);

/* Tries the buffers that were empty again. */
void ring_refill(struct ring *ring);

/* Waits for a CPU to have a next record, up to that time. */
void ring_await(struct ring *ring, struct cpu_buffer *cpu, const struct kernel *kernel,
		uint64_t until);

/* The CPU whose next record is the earliest, or NULL if none has one up to that time. */
struct cpu_buffer *ring_earliest(struct ring *ring, uint64_t until);

/* Steps past a CPU's next record, whose data may then be overwritten. */
void ring_advance(struct ring *ring, struct cpu_buffer *cpu);

/* A field of a record, which is in this machine's byte order. */
static inline uint64_t ring_number(struct bytes record, size_t offset, unsigned size)
{
	return bytes_number(record, offset, size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

#endif
