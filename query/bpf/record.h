/* From a display to the BPF instructions that put its values into a record. */
#ifndef QUERY_BPF_RECORD_H
#define QUERY_BPF_RECORD_H

#include "query/bpf/compiler.h"
#include "query/show/display.h"

/* A record of all zeros has only a header. */
struct bpf_record {
	VEC(struct slot) slots;
	uint32_t size;	      /* of the slots */
	bool digests;	      /* its values go into a digest, but for those that are measured */
	bool has_tail;	      /* strings follow them */
	bool needs_addresses; /* of the running kernel's symbols, to be shown */
};

/* As display_record(), for the BPF engine. A failure leaves the program as it was too. */
bool display_compile(struct compiler *compiler, const struct display *display,
		     struct bpf_record *record, struct display *copy);

/*
 * These two append to a record. The first leaves the address in R1, with room for MAX_STRING bytes.
 * The second takes the size from R0, and notes both at an offset of the scratch memory.
 */
void compile_tail_begin(struct compiler *compiler);
void compile_tail_end(struct compiler *compiler, long offset);

/* Where the number of a measured display's copy is in the scratch memory. */
long measure_offset(const struct bpf_record *record, const struct display *copy);

#endif
