/* The ring buffers of an instance's CPUs, read as one stream in the order of time. */
#ifndef QUERY_TRACE_READER_H
#define QUERY_TRACE_READER_H

#include "schema/base/bytes.h"

struct tracefs_instance;

struct raw_record {
	struct bytes data;
	uint64_t time; /* nanoseconds of CLOCK_MONOTONIC */
};

/* The page of one CPU that is being read. */
struct cpu_buffer {
	uint32_t number;
	struct tracefs_cpu *file;
	struct kbuffer *page;
	void *bytes;
	struct raw_record next; /* without data if the buffer was empty when it was last tried */
};

struct reader {
	VEC(struct cpu_buffer) cpus;
	uint32_t word; /* the bytes in the kernel's long, which need not be this program's */
	bool overrun;  /* set when a page says that records before it were lost */
	int failure;   /* the errno of a read that failed */
};

/* The time now, as records have it. */
uint64_t reader_clock(void);

/* Close it after a failure too. */
bool reader_open(struct reader *reader, struct tracefs_instance *instance, uint32_t word,
		 struct arena *arena, struct error *error);
void reader_close(struct reader *reader);

/* Tries the buffers that were empty again. */
void reader_refill(struct reader *reader);

/* Waits for a CPU to have a next record, up to that time. */
void reader_await(struct reader *reader, struct cpu_buffer *cpu, uint64_t until);

/* The CPU whose next record is the earliest, or NULL if none has one up to that time. */
struct cpu_buffer *reader_earliest(struct reader *reader, uint64_t until);

/* Steps past a CPU's next record, whose data may then be overwritten. */
void reader_advance(struct reader *reader, struct cpu_buffer *cpu);

#endif
